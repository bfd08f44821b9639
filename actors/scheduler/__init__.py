"""Reminders, goals and triggers: what makes FRIDAY speak first."""
