"""From a model's answers to a ranked queue of posts, and its situation report."""
