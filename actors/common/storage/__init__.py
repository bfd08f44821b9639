"""The database and FRIDAY's other files."""
