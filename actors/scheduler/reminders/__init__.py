"""Reminders, timers and alarms."""
