"""Checks: triggers whose condition passes or fails, and the incidents that come of that."""
