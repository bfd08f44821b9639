"""Everything outbound: rendering, splitting, the outbox, pacing and live messages."""
