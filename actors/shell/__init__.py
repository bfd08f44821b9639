"""A persistent bash for each chat."""
