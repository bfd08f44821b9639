"""Other machines, reached with OpenSSH: one actor for each connection."""
