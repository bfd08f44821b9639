"""Sentences, and the terms that text is searched by."""

import functools
import itertools
import re
import unicodedata
from collections import Counter

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_TOKEN = re.compile(rf"[{_CJK}]+|\d+(?:[.,]\d+)+|[^\W_{_CJK}]+")
_IS_CJK = re.compile(f"[{_CJK}]")
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "no", "fi", "hu", "ru")
# What questions are made of, beyond a language's stop words.
_ASKING = {
    "en": "many much could would may might must shall tell please say says said mention mentioned document file name"
    " called kind type get one also according explain describe",
    "de": "viele welchen wann warum wer wurde wurden",
    "ru": "сколько каких какие какое каком какую каким чего почему кого году",
    "es": "qué cuál cuáles cuánto cuántos cuántas cómo cuándo dónde quién",
    "fr": "quel quelle quels quelles combien comment quand où",
}
# As in "3. ", "3.1 ", "(3) ", "IV. " and "Clause 3: ".
PARAGRAPH_NUMBER = re.compile(
    r"(?:(?i:clause|section|article|artikel|paragraph|chapter|§) ?(?P<named>\d{1,3}(?:\.\d{1,2})*|[IVX]{1,6})\b[.:)]?"
    r"|\(?(?P<bare>\d{1,3}(?:\.\d{1,2})*(?=[.)] )|\d{1,2}(?:\.\d{1,2})+(?= [A-Z(])|[IVX]{1,6}(?=\. ))[.)]?)(?:\s+|$)"
)
_SENTENCE_END = re.compile(
    # It begins with the mark, which lets a search skip all other letters.
    r"[.!?。！？\n](?:(?<=\n)|(?<=[。！？])[。！？]*"
    r"|(?<!\b[A-Z].)(?<!\b[A-Z][a-z].)(?<!\b[a-z]\.[a-z].)(?<!Mrs.)(?<!\bvs.)(?<!\b\d.)"
    r"""[.!?]{0,19}+["'”’)\]]{0,9}+\s+(?![a-zа-я]))"""
)


@functools.cache
def _stop_words(language: str) -> frozenset[str]:
    from whoosh.lang import stopwords_for_language

    return frozenset([*stopwords_for_language(language), *_ASKING.get(language, "").split()])


def language_of(sample: str) -> str:
    """By its small words. "zh" stands for any script that has no spaces."""
    if len(_IS_CJK.findall(sample)) > len(sample) / 5:
        return "zh"
    words = Counter(re.findall(r"\w{2,}", sample.lower()))
    scores = {language: sum(words[word] for word in _stop_words(language)) for language in _LANGUAGES}
    best = max(scores, key=lambda language: scores[language])
    if len(re.findall("[а-яё]", sample)) > len(sample) / 4:
        return "ru"
    # A table of names has no language to speak of.
    return best if scores[best] > max(words.total() / 10, 2) else "en"


def _normalised(text: str) -> str:
    """900¹ has a footnote, and is not 9001."""
    return unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹])", " ", text)).lower()


class Analyzer:
    def __init__(self, language: str) -> None:
        from whoosh.lang import stemmer_for_language

        language = "en" if language == "zh" else language
        self._stop, self._stem = _stop_words(language), stemmer_for_language(language)
        self._known: dict[str, tuple[str, ...]] = {}

    def terms(self, text: str) -> list[str]:
        known = self._known
        found: list[str] = []
        if len(known) > 200_000:
            known.clear()
        for word in _TOKEN.findall(text.lower() if text.isascii() else _normalised(text)):
            if word not in known:
                known[word] = self._analyse(word)
            found += known[word]
        return found

    def _analyse(self, word: str) -> tuple[str, ...]:
        if _IS_CJK.match(word):
            return (*word, *(word[at : at + 2] for at in range(len(word) - 1)))
        if word in self._stop or len(word) > 60:
            return ()
        if not word.isalpha():
            return (word.replace(",", ""),)
        stem = self._stem(word) if len(word) > 3 else word
        return (
            stem
            if stem.isascii()
            else "".join(c for c in unicodedata.normalize("NFD", stem) if not unicodedata.combining(c)),
        )


analyzer = functools.cache(Analyzer)


def sentences(paragraph: str, longest: int = 500) -> list[str]:
    # A paragraph's number is no sentence.
    numbered = PARAGRAPH_NUMBER.match(paragraph)
    ends = _SENTENCE_END.finditer(paragraph, numbered.end() if numbered else 0)
    cuts = [0, *(found.end() for found in ends), len(paragraph)]
    whole = (" ".join(paragraph[start:end].split()) for start, end in itertools.pairwise(cuts))
    return [piece.strip() for sentence in whole if sentence for piece in _pieces(sentence, longest)]


def _pieces(sentence: str, longest: int) -> list[str]:
    if len(sentence) <= longest:
        return [sentence]
    return re.findall(
        rf".{{1,{longest}}}$|.{{{longest // 2},{longest}}}[;,，] ?|.{{1,{longest}}} |.{{1,{longest}}}", sentence
    )
