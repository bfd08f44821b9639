"""From what the owner sent to a call."""
