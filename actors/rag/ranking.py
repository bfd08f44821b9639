"""Ranking passages for a question, and choosing the few sentences to quote."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import partial

from actors.common.text.formatting import clip
from actors.rag import pdf_pages
from actors.rag.folder import VECTORS_FILE
from actors.rag.index import Document
from actors.rag.limits import SHORT_DOCUMENT
from actors.rag.passages import Passage
from actors.rag.readers.blocks import ROW, is_labelled_row

RANKED, CANDIDATES = 9, 30
# Below this share of the question's weight in any one passage, the documents are taken not to say.
LEAST_COVERAGE = 0.3
# Unless the vectors find a passage this close.
LEAST_SIMILARITY = 0.45
# Or, in a short document, one that is somewhat close and much closer than any other.
SOME_SIMILARITY, STANDS_OUT = 0.24, 0.11
# What the author hid comes after what they show.
_HIDDEN_WEIGHT = 0.5
_LONG_ROW = 300
_WANTS_NUMBER = re.compile(r"(?i)\b(?:how (?:many|much|long|old|far)|when|(?:what|which) (?:year|date|percent\w*))\b")
_NUMBER = re.compile(r"(?i)\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|hundred|thousand|million)\b")

Quote = tuple[str, str]


@dataclass
class Hit:
    document: Document
    passage: Passage
    # Relative to the document's best passage.
    score: float
    coverage: float
    similarity: float
    # Its passage's, among those of the document.
    number: int | None = None

    def cite(self, place: str) -> str:
        return self.document.cite(place)


class Question:
    def __init__(self, text: str, documents: list[Document]) -> None:
        self.text, self._documents = text, documents
        total = sum(document.facts["passages"] + document.far_rows.total for document in documents)
        self._weights: dict[Document, dict[str, float]] = {}
        for document in documents:
            spread = {term: sum(other.frequency(term) for other in documents) for term in document.terms(text)}
            # In a short text a word's absence says little: the question may just put it differently.
            unseen = math.log(1 + total) * min(1, 0.3 + total / 100)
            self._weights[document] = {
                t: math.log(1 + (total + 2) / (n + 0.5)) if n else unseen for t, n in spread.items()
            }

    def coverage(self, document: Document, text: str) -> float:
        weights = self._weights[document]
        return sum(weights[term] for term in weights.keys() & document.terms(text)) / (sum(weights.values()) or 1)

    def rank(self, model: str | None) -> list[Hit]:
        hits = [hit for document in self._documents for hit in self.rank_in(document, model)]
        # Scores from different documents do not compare, but how much of the question each covers does.
        strength = {
            d: max((h.coverage + h.similarity for h in hits if h.document is d), default=0) for d in self._documents
        }
        for hit in hits:
            hit.score *= (strength[hit.document] / (max(strength.values()) or 1)) ** 2
        return sorted(hits, key=lambda hit: -hit.score)[:RANKED]

    def rank_in(self, document: Document, model: str | None, most: int = RANKED) -> list[Hit]:
        by_words = document.search(self._weights[document], max(most, CANDIDATES))
        scores = {number: score / by_words[0][1] for number, score in by_words if by_words[0][1] > 0}
        similar: dict[int, float] = {}
        if model and document.folder and (path := document.folder / VECTORS_FILE).exists():
            from actors.rag import vectors

            similar = dict(vectors.search(path, model, self.text, max(most, CANDIDATES)))
            floor = min(similar.values()) if len(similar) > 10 else 0
            # Keywords are trusted as far as their best passage covers the question.
            trust = self.coverage(document, document.passage(by_words[0][0]).text) if by_words else 0
            scores = {n: trust * scores.get(n, 0) + 2 * (similar.get(n, floor) - floor) for n in {*scores, *similar}}
        best = sorted(scores, key=lambda number: -scores[number])[:most]
        hits = []
        for number in best:
            passage = document.passage(number)
            covered = self.coverage(document, f"{passage.heading} {passage.text}")
            hits.append(
                Hit(document, passage, scores[number] / (scores[best[0]] or 1), covered, similar.get(number, 0), number)
            )
        for passage in document.far_rows.search(self._weights[document], most):
            hits.append(Hit(document, passage, 1, self.coverage(document, passage.text), 0))
        if document.far_rows.total:
            fullest = max((hit.coverage for hit in hits), default=0) or 1
            for hit in hits:
                hit.score = hit.coverage / fullest
        for hit in hits:
            hit.score *= _HIDDEN_WEIGHT if "(hidden" in hit.passage.place else 1
        return sorted(hits, key=lambda hit: -hit.score)

    def is_answered_by(self, hits: list[Hit]) -> bool:
        is_close = any(hit.coverage >= LEAST_COVERAGE or hit.similarity >= LEAST_SIMILARITY for hit in hits[:3])
        return is_close or self.stands_out(hits)

    def stands_out(self, hits: list[Hit]) -> bool:
        """ "Can I have a dog" is far from a clause on animals, but much farther from all the others."""
        if len(hits) < 3 or hits[0].document.facts["passages"] > SHORT_DOCUMENT or self._names_a_stranger(hits[0]):
            return False
        others = max(hit.similarity for hit in hits[1:])
        return hits[0].similarity >= max(SOME_SIMILARITY, others + STANDS_OUT)

    def _names_a_stranger(self, hit: Hit) -> bool:
        """A name has no other words for it."""
        names = " ".join(re.findall(r"(?<=\w )[A-Z][a-z]+", self.text))
        return any(not hit.document.frequency(term) for term in hit.document.terms(names))

    def quote(self, hits: list[Hit], room: int) -> list[Quote]:
        """The likeliest sentences that fit, with their citations, in the order of their passages."""
        scored = [(score, rank, at) for rank, hit in enumerate(hits) for at, score in enumerate(self._unit_scores(hit))]
        scored.sort(key=lambda entry: -entry[0])
        chosen: set[tuple[int, int]] = set()
        cited, seen = set(), set()
        for score, rank, at in scored:
            text, place = hits[rank].passage.units[at]
            text = self._narrowed(hits[rank].document, text)
            is_row = text.startswith(ROW)
            citation = (rank, place if is_row else "")
            cost = len(text) + 3
            if citation not in cited:
                cost += len(hits[rank].cite(place)) + 5
            if score < (0.75 if is_row else 0.3) * scored[0][0] or text in seen or (cost > room and chosen):
                continue
            room -= cost
            chosen.add((rank, at))
            cited.add(citation)
            seen.add(text)
        quotes: list[Quote] = []
        for rank, at in sorted(chosen):
            text, place = hits[rank].passage.units[at]
            text = self._narrowed(hits[rank].document, text)
            joint = "\n" if text.startswith(ROW) else " " if (rank, at - 1) in chosen else " … "
            if (
                quotes
                and any((rank, earlier) in chosen for earlier in range(at))
                and (joint != "\n" or quotes[-1][1] == hits[rank].cite(place))
            ):
                quotes[-1] = (quotes[-1][0] + joint + text.lstrip(ROW), quotes[-1][1])
            else:
                quotes.append((clip(text.lstrip(ROW), len(text) + min(room, 0)), hits[rank].cite(place)))
        return quotes

    def _unit_scores(self, hit: Hit) -> list[float]:
        weights, texts = self._weights[hit.document], [text for text, _ in hit.passage.units]
        found = [weights.keys() & hit.document.terms(text) for text in texts]
        # A term that every row or sentence has does not tell them apart.
        spread, whole = Counter(term for terms in found for term in terms), sum(weights.values()) or 1
        own = [sum(weights[term] / spread[term] ** 0.35 for term in terms) / whole for terms in found]
        scores = []
        for at, text in enumerate(texts):
            before, after = own[at - 1] if at else 0, own[at + 1] if at + 1 < len(own) else 0
            nearby = 0 if text.startswith(ROW) else 0.35 * before + 0.2 * after
            apt = 0.6 if _WANTS_NUMBER.search(self.text) and not _NUMBER.search(text) else 1
            scores.append((own[at] + nearby + 0.05) * apt * max(hit.score, 0) ** 1.5)
        return scores

    def _narrowed(self, document: Document, text: str) -> str:
        """Of a wide table's row, the first cell and those that the question names."""
        if not text.startswith(ROW) or len(text) < _LONG_ROW:
            return text
        first, *others = text.split("; ")
        named = [cell for cell in others if self._weights[document].keys() & document.terms(cell)]
        return "; ".join([first, *(others[:1] if others[0] not in named else []), *named, "…"]) if named else text

    def read_closely(self, hits: list[Hit]) -> None:
        """In a long PDF, the page is read again, and its passage that best fits takes the place of the one found."""
        for hit in hits:
            if page := pdf_pages.closely_read(hit.document, hit.passage):
                hit.passage = max(page, key=partial(self._fit, hit))

    def _fit(self, hit: Hit, passage: Passage) -> float:
        found = set(hit.document.terms(hit.passage.text))
        shared = len(found.intersection(hit.document.terms(passage.text))) / (len(found) or 1)
        return self.coverage(hit.document, passage.text) + shared / 4

    def restore_tables(self, hits: list[Hit], most: int) -> None:
        """Reading a PDF's tables is slow, so it is done only where the best match does not read like a sentence."""
        for hit in hits[:most]:
            scores = self._unit_scores(hit)
            best = hit.passage.units[scores.index(max(scores))][0]
            if hit.score > 0.7 and not (is_labelled_row(best) or re.fullmatch(r"[^\W\d].{30,}[.!?:。]", best)):
                hit.passage = pdf_pages.with_rows(hit.document, hit.passage)


def overview(document: Document, room: int) -> list[Quote]:
    """Without a model: from each stretch of the document, the sentence that is most typical of the whole."""
    step = max(document.facts["passages"] // 400, 1)
    units = [unit for passage in document.passages("id % ? = 0", (step,)) for unit in passage.units]
    if sum(len(text) for text, _ in units) > room:
        terms = [set(document.terms(text)) for text, _ in units]
        spread = Counter(term for found in terms for term in found)

        def typical(at: int) -> float:
            prose = (
                50 < len(units[at][0]) < room / 5 and units[at][0].endswith((".", "。")) and ". . ." not in units[at][0]
            )
            centrality = sum(math.log(spread[term]) for term in terms[at]) / (len(terms[at]) + 5)
            return centrality + 100 if prose else centrality

        stretches = (range(len(units) * part // 6, len(units) * (part + 1) // 6) for part in range(6))
        units = [units[max(stretch, key=typical)] for stretch in stretches if stretch]
    quotes: list[Quote] = []
    for text, place in units:
        citation = ", ".join(filter(None, (document.name, place)))
        if quotes and quotes[-1][1] == citation:
            quotes[-1] = (f"{quotes[-1][0]}\n{text.lstrip(ROW)}", citation)
        else:
            quotes.append((clip(text.lstrip(ROW), room // 3), citation))
    return quotes
