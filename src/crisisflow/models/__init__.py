"""The model contract, and one file for each family of models."""
