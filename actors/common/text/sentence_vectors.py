"""Sentence vectors from MiniLM. For a worker process."""

import functools
import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

BATCH, MOST_THREADS = 32, 4


@functools.cache
def tokenizer_of(folder: str) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    return tokenizer


@functools.cache
def _session_of(folder: str) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(f"{folder}/onnx/model_quantized.onnx", options)


@functools.cache
def load(folder: str) -> None:
    """Both parts at once, for a quicker first answer."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(tokenizer_of, folder)
        _session_of(folder)


def _tokens(folder: str, text: str) -> list[int]:
    return list(tokenizer_of(folder).encode(text.encode(errors="replace").decode()).ids)


def _vectors(session: Any, rows: list[list[int]]) -> Any:
    ids = np.array(rows, dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    means = session.run(None, inputs)[0].mean(axis=1)
    return means / np.linalg.norm(means, axis=1, keepdims=True)


def embed(folder: str, text: str) -> Any:
    return _vectors(_session_of(folder), [_tokens(folder, text)])[0]


def embed_all(folder: str, texts: list[str]) -> Any:
    """For many short texts. Those of one length go together, which needs no padding."""
    tokens, session = [_tokens(folder, text) for text in texts], _session_of(folder)
    order = sorted(range(len(texts)), key=lambda number: len(tokens[number]))
    alike = [list(rows) for _, rows in itertools.groupby((tokens[number] for number in order), len)]
    batches = [rows[start : start + BATCH] for rows in alike for start in range(0, len(rows), BATCH)]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        vectors = np.concatenate(list(pool.map(functools.partial(_vectors, session), batches)))
    return vectors[np.argsort(order)]
