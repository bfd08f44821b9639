"""The process that owns the terminals. It needs only the standard library, and runs on Python 3.8 and later."""
