"""Loading, checking and saving the settings."""
