"""From a file to its text and tables, one module for each family of formats."""
