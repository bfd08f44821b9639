"""Asking the classifier what a request means. Its calls block, so the router makes them beside its mailbox."""

import contextlib
import re
import threading
import time
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from actors.common.runtime.models import EMBEDDING_FILES, embedding_folder, fetch_model
from actors.common.settings import Settings
from actors.common.toolkit.phrases import FOLDERS
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.said import words_in
from actors.common.toolkit.tool import Reach
from actors.router.meaning.examples import examples_of
from actors.router.meaning.guess import Guess
from actors.router.meaning.weighing import weigh
from actors.router.rules import Rules
from actors.router.several import halves_of, with_verb_of
from supervisors.timers import Timers
from supervisors.worker import JobFailed, Worker, WorkerLost

JOB = "actors.router.meaning.classifier:Classifier"
LONGEST_GUESSED = 300
# Learning takes some seconds, once, and longer on a small machine.
DEADLINE, PATIENCE = 300, 10
RETRY_AFTER = 600
IDLE = 60
# A tool with a lower score is not worth describing to a model.
LEAST_LIKELY = 0.04
# N-grams alone are more often wrong.
WARINESS_WITHOUT_VECTORS = 0.05


class Guesser:
    def __init__(self, settings: Settings, timers: Timers, lost: Callable[[str], None]) -> None:
        self._settings = settings
        self._worker = Worker(timers, lost, idle=IDLE)
        # Downloading and learning hold up no request, and their memory is given back at once.
        self._preparer = Worker(timers, lost, idle=0.1)
        self._learning = threading.Lock()
        self._fetching = threading.Lock()
        self._not_before = 0.0
        self.trouble: str | None = None

    def close(self) -> None:
        self._worker.close()
        self._preparer.close()

    @property
    def pid(self) -> int | None:
        return self._worker.pid or self._preparer.pid

    @property
    def model(self) -> str | None:
        return embedding_folder(self._settings)

    @property
    def wants_model(self) -> bool:
        return self._settings.embedding_model != "off" and time.monotonic() >= self._not_before and not self.model

    def fetch(self, rules: Rules) -> None:
        """Download the model, and learn from it."""
        with self._fetching:
            if not self.wants_model:
                return
            self._not_before = time.monotonic() + RETRY_AFTER
        try:
            fetch_model(self._settings, self._preparer, self._settings.embedding_model, EMBEDDING_FILES, lambda _: None)
        except (Refusal, OSError) as error:
            self.trouble = f"loose wording is understood less well: {error}"
            return
        self.trouble = None
        self.learn(rules)

    def _lessons(self, rules: Rules, model: str | None) -> Path:
        kind = f"vectors-{zlib.crc32(model.encode(errors='replace')):x}" if model else "ngrams"
        return self._settings.learned_dir / f"{kind}-{examples_of(rules.catalogue).digest}.npz"

    def _teach(self, worker: Worker, rules: Rules, model: str | None) -> None:
        examples = examples_of(rules.catalogue)
        wanted = {"examples": examples.by_tool, "vocabulary": examples.vocabulary, "model": model}
        worker.call(JOB, {"do": "learn", "path": str(self._lessons(rules, model)), **wanted}, deadline=DEADLINE)

    def learn(self, rules: Rules) -> None:
        """With the model, unless that has been done."""
        with self._learning, contextlib.suppress(JobFailed, WorkerLost, OSError):
            lessons = self._lessons(rules, self.model)
            if lessons.exists():
                lessons.touch()
            else:
                self._teach(self._preparer, rules, self.model)

    def _usable_model(self) -> str | None:
        """On a slow machine, a request that comes while it is being learned from goes by n-grams."""
        if not self._learning.acquire(timeout=PATIENCE):
            return None
        self._learning.release()
        return self.model

    def guess(self, text: str, rules: Rules, wariness: float = 0) -> Guess:
        if len(text) > LONGEST_GUESSED:
            return Guess()
        request, host = rules.without_host(text)
        halves = [(first, _second(rules, first, second)) for first, second in list(halves_of(request))[:2]]
        try:
            whole, *parts = self._guesses([request, *(half for pair in halves for half in pair)], rules, wariness)
        except (JobFailed, WorkerLost) as error:
            self.trouble = f"the classifier failed: {error}"
            return Guess()
        for first, second in zip(parts[::2], parts[1::2], strict=True):
            if _are_two(first, second, whole, rules):
                whole = Guess(first.sure + second.sure)
                break
        tools = rules.catalogue.by_name
        if host is not None and any(tools[step.tool].reach is Reach.NONE for step in whole.sure):
            # The host's name would be dropped, or else it is a part of the owner's text.
            return self._guesses([text], rules, wariness)[0]
        sure, likely = (
            tuple(
                replace(step, host=host) if host is not None and tools[step.tool].reach is not Reach.NONE else step
                for step in steps
            )
            for steps in (whole.sure, whole.likely)
        )
        return Guess(sure, likely, whole.left_out)

    def likely_tools(self, text: str, rules: Rules) -> tuple[str, ...]:
        try:
            (found,) = self._classified([text[:LONGEST_GUESSED]], rules, self._usable_model())
        except (JobFailed, WorkerLost):
            return ()
        return tuple(name for name, score in found["scores"].items() if score > LEAST_LIKELY)

    def _classified(self, texts: list[str], rules: Rules, model: str | None) -> list[dict[str, Any]]:
        wanted = {"do": "classify", "texts": texts, "model": model, "path": str(self._lessons(rules, model))}
        if (classified := self._worker.call(JOB, wanted, deadline=DEADLINE)) is None:
            with self._learning if model else contextlib.nullcontext():
                self._teach(self._worker, rules, model)
            classified = self._worker.call(JOB, wanted, deadline=DEADLINE)
        if classified is None:
            raise WorkerLost("could not keep what it had learned")
        return list(classified)

    def _guesses(self, texts: list[str], rules: Rules, wariness: float) -> list[Guess]:
        examples, model = examples_of(rules.catalogue), self._usable_model()
        classified = self._classified(texts, rules, model)
        wariness += 0 if model else WARINESS_WITHOUT_VECTORS
        guesses = []
        for text, found in zip(texts, classified, strict=True):
            exact = rules.match(text) if text is not texts[0] else None
            guesses.append(
                Guess((exact.step,))
                if exact
                else weigh(text, found["slips"], found["scores"], rules, examples, wariness)
            )
        return guesses


def _second(rules: Rules, first: str, second: str) -> str:
    """A bare name shares the verb of what came before it."""
    is_bare = all(
        word not in examples_of(rules.catalogue).ordinary or re.fullmatch(f"the|my|{FOLDERS}", word)
        for word in words_in(second)
    )
    return (with_verb_of(first, second) if is_bare and not rules.match(second) else None) or second


def _are_two(first: Guess, second: Guess, whole: Guess, rules: Rules) -> bool:
    """ "Firefox is frozen, kill it" is one request, and so is a reminder to do two things."""
    if not (first.sure and second.sure):
        return False
    one, other, tools = first.sure[0], second.sure[0], rules.catalogue.by_name
    if any(tools[step.tool].missing(step.args) for step in (one, other)):
        return False
    if whole.sure and tools[whole.sure[0].tool].effects.stores:
        return False
    return one.tool != other.tool or bool(one.args and other.args and one.args != other.args)
