"""What every actor stands on: shared parts, tasks, workers, settings and the network."""
