"""Reading, writing and masking text."""
