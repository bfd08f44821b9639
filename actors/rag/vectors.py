"""Sentence vectors from MiniLM, which find a passage that uses other words than the question."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from actors.common.storage.files import replacing
from actors.common.text.sentence_vectors import embed
from actors.rag.folder import VECTORS_FILE
from actors.rag.index import Document


def add_to(document: Document, model: str, progress: Callable[[str], None]) -> None:
    assert document.folder
    vectors = []
    for passage in list(document.passages()):
        progress("")
        vectors.append(embed(model, f"{passage.heading} {passage.text}"))
    with replacing(document.folder / VECTORS_FILE, 0o600) as file:
        np.save(file, np.array(vectors, dtype=np.float32))


def search(path: Path, model: str, question: str, most: int) -> list[tuple[int, float]]:
    """Passage numbers with their cosine similarities, best first."""
    similarities = np.load(path, mmap_mode="r") @ embed(model, question)
    return [(int(number), float(similarities[number])) for number in np.argsort(-similarities)[:most]]
