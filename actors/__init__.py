"""One folder per concern. Folders share messages.py and common/, and never import each other."""
