"""The HTTP listener, for alerts and heartbeats from other programs."""
