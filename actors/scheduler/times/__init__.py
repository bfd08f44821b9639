"""Times and repeats, from words."""
