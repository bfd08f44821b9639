"""Restarts, deadlines, health and worker processes for pykka actors. Knows nothing of FRIDAY."""
