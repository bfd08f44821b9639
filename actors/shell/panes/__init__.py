"""The owner's own tmux panes, seen and typed into from a chat."""
