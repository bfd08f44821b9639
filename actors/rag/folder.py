"""The files in a document's folder that both the actor and its workers know by name."""

SOURCE_FILE = "source"
VECTORS_FILE = "vectors.npy"

# A document's folder and name.
Named = tuple[str, str]
