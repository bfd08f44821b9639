"""Sentence vectors from MiniLM, which find a passage that uses other words than the question."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from actors.common.storage.files import replacing
from actors.rag.folder import VECTORS_FILE
from actors.rag.index import CANDIDATES, Document


@functools.cache
def _model(folder: str) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return tokenizer, onnxruntime.InferenceSession(f"{folder}/onnx/model_quantized.onnx", options)


def _embed(folder: str, text: str) -> Any:
    tokenizer, session = _model(folder)
    ids = np.array([tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return mean / np.linalg.norm(mean)


def add_to(document: Document, model: str, progress: Callable[[str], None]) -> None:
    assert document.folder
    vectors = []
    for passage in list(document.passages()):
        progress("")
        vectors.append(_embed(model, f"{passage.heading} {passage.text}"))
    with replacing(document.folder / VECTORS_FILE, 0o600) as file:
        np.save(file, np.array(vectors, dtype=np.float32))


def search(path: Path, model: str, question: str) -> list[tuple[int, float]]:
    """Passage numbers with their cosine similarities, best first."""
    similarities = np.load(path, mmap_mode="r") @ _embed(model, question)
    return [(int(number), float(similarities[number])) for number in np.argsort(-similarities)[:CANDIDATES]]
