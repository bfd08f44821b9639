"""`friday hook`: the hooks of Claude Code and Codex."""
