"""The terminal chat and the CLI."""
