"""The fine-tuned encoders that the papers compare themselves with."""
