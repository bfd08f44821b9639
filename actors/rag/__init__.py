"""Documents: reading, indexing and answering from them. All but the actor runs in a worker process."""
