"""Cleaning, tokens, near-duplicates, augmentation and word vectors."""
