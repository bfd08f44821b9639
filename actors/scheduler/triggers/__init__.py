"""Triggers, and watching for their conditions."""
