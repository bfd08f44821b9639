"""Which tool a request is for: kernel ridge regression over MiniLM's vectors and character n-grams.

It has a closed form, so learning is one linear solve, with the same result each time. It runs in a worker.
"""

import contextlib
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from actors.common.storage.files import replacing
from actors.common.text.sentence_vectors import embed, embed_all, load, tokenizer_of
from actors.router.meaning.typos import slips_in, with_words_replaced
from supervisors.job import Job

BUCKETS = 8192
# How fast likeness falls as two vectors part, how much n-grams count beside it, and the smoothing.
FALLOFF, NGRAM_WEIGHT, RIDGE = 1.5, 0.5, 0.05
MOST_SCORES = 5
# What a path or an address is called says nothing of what to do with it.
_STAND_INS = (
    (r"\bhttps?://\S+|\b[\w.-]+\.(?:com|org|net|io|dev)\b\S*", "example.org"),
    (r"(?<!\S)[\w~/.+-]*\w\.log\b", "app.log"),
    (r"(?<!\S)[\w~/.+-]*\w\.(?!log\b|org\b|lan\b|local\b)[a-z]\w{0,4}\b", "file.txt"),
    (r"(?<!\S)~?/\w\S*", "/path"),
)

Learned = dict[str, Any]


def _plain(text: str) -> str:
    text = text.lower().replace("’", "'").strip(" ?.!")
    for pattern, stand_in in _STAND_INS:
        text = re.sub(pattern, stand_in, text)
    return text


def _ngrams(text: str) -> Any:
    words = re.findall(r"\w+", re.sub(r"\d+", "0", text.replace("'", "")))
    grams = [f" {word} "[at : at + size] for word in words for size in (3, 4) for at in range(len(word) + 3 - size)]
    grams += [*words, *(f"{one} {other}" for one, other in zip(["", *words], words, strict=False))]
    found = np.zeros(BUCKETS, np.float32)
    found[[zlib.crc32(gram.encode()) % BUCKETS for gram in grams]] = 1
    return found


def _unit(rows: Any) -> Any:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-6)


def _likeness(vectors: Any, others: Any) -> Any:
    return np.exp(FALLOFF * (vectors @ others.T - 1))


def learn(examples: Mapping[str, list[str]], model: str | None) -> Learned:
    texts = [_plain(text) for lines in examples.values() for text in lines]
    labels = [number for number, lines in enumerate(examples.values()) for _ in lines]
    grams = np.array([_ngrams(text) for text in texts])
    rarity = np.log(len(texts) / (1 + grams.sum(axis=0)))
    grams *= rarity
    grams = _unit(grams)
    kernel = NGRAM_WEIGHT * (grams @ grams.T) + RIDGE * np.eye(len(texts), dtype=np.float32)
    learned = {"rarity": rarity}
    if model:
        learned["vectors"] = embed_all(model, texts)
        kernel += _likeness(learned["vectors"], learned["vectors"])
    weights = np.linalg.solve(kernel, np.eye(len(examples), dtype=np.float32)[labels])
    return learned | {"by_example": weights, "by_ngram": NGRAM_WEIGHT * (grams.T @ weights)}


def scores_of(learned: Learned, model: str | None, text: str) -> Any:
    """One for each tool, near 1 if it fits and near 0 if not."""
    present = np.flatnonzero(_ngrams(_plain(text)))
    scores = _unit(learned["rarity"][present]) @ learned["by_ngram"][present]
    if model:
        scores += _likeness(embed(model, _plain(text)), learned["vectors"]) @ learned["by_example"]
    return scores


class Classifier(Job):
    def __init__(self) -> None:
        super().__init__()
        self._learned: dict[str, Learned] = {}

    def learn(self, examples: dict[str, list[str]], vocabulary: list[str], model: str | None, path: str) -> None:
        words = {"tools": np.array(list(examples)), "vocabulary": np.array(vocabulary)}
        self._learned[path] = learn(examples, model) | words
        _keep(Path(path), self._learned[path])

    def classify(self, texts: list[str], model: str | None, path: str) -> list[dict[str, Any]] | None:
        """None if it has yet to learn."""
        if path not in self._learned:
            try:
                with np.load(path) as stored:
                    self._learned[path] = dict(stored)
            except Exception:  # noqa: BLE001 - a file that is missing or damaged in any way is made anew
                return None
        if model:
            load(model)
        learned, found = self._learned[path], []
        tools, vocabulary = learned["tools"].tolist(), learned["vocabulary"].tolist()

        def is_a_word(word: str) -> bool:
            # With no dictionary, a short word is as likely to be another word as to be a slip.
            return tokenizer_of(model).token_to_id(word) is not None if model else len(word) < 6

        for text in texts:
            slips = slips_in(text, vocabulary, is_a_word)
            scores = scores_of(learned, model, with_words_replaced(text, slips))
            best = {tools[at]: float(scores[at]) for at in np.argsort(-scores)[:MOST_SCORES]}
            found.append({"slips": slips, "scores": best})
        return found


def _keep(path: Path, learned: Learned) -> None:
    with contextlib.suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        for outdated in path.parent.glob(f"{path.name.partition('-')[0]}-*.npz"):
            outdated.unlink()
        with replacing(path, 0o600) as file:
            np.savez(file, **learned)
