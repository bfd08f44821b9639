"""The conversation with a model, and its memory."""
