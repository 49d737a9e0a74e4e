"""A study: its settings file, its expansion into steps, and its DVC project."""
