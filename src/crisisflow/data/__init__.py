"""Users' files, named corpora, targets and splits."""
