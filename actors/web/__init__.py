"""Search, fetch and read: one pipeline, at several depths."""
