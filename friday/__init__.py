"""FRIDAY: run your own machine from Telegram."""

__version__ = "0.1.0"
