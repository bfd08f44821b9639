"""Documents read and asked as a worker does it, with no FRIDAY around it."""

import functools
import itertools

from actors.rag import index
from actors.rag.jobs import Library

TODAY = "2027-01-09"


class Shelf:
    def __init__(self, folder, model=None):
        self.folder, self.model, self._numbers = folder, model, itertools.count()
        self.library = Library.__new__(Library)
        self.library._open = functools.cache(lambda folder, name: index.Document.open(folder, name, lambda _: None))
        self.library._report = lambda _: None

    def __call__(self, name, content):
        """A function from a question to its answer, with the document's `facts` and `named`."""
        (folder := self.folder / str(next(self._numbers))).mkdir()
        (folder / "source").write_bytes(content)

        def answer(question):
            return self.answer([(folder, name)], question)

        answer.facts, answer.named = index.build(folder, name, lambda _: None), (folder, name)
        return answer

    def answer(self, documents, question):
        found = self.library.answer(documents, question, self.model, TODAY, str(self.folder / "chart.png"))
        quotes = found.get("figures") or found["quotes"] or found["doubts"]
        return "\n".join(f"{text} @ {place}" for text, place in quotes)
