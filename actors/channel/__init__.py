"""The wires: Telegram and the control socket."""
