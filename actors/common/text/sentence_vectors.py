"""Sentence vectors from MiniLM. For a worker process."""

import functools
from typing import Any

import numpy as np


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


def embed(folder: str, text: str) -> Any:
    ids = np.array([tokenizer_of(folder).encode(text.encode(errors="replace").decode()).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = _session_of(folder).run(None, inputs)[0][0].mean(axis=0)
    return mean / np.linalg.norm(mean)
