"""The one gate: lock, confirmations and audit."""
