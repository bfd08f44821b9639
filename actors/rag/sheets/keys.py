"""Text as it is compared: without case, accents or punctuation."""

import functools
import re
import unicodedata

# Letters and digits part, as in TESCO2231. A+, O- and C# are not A, O and C.
LETTERS = r"[^\W\d_]+(?:(?:[+#]+|-)(?!\w))?"
_WORD = re.compile(rf"{LETTERS}|\d+")
_WITHOUT_DIGITS = str.maketrans("0123456789", " " * 10)
_IGNORED = re.compile("[\u0300-\u036f'’]")


def folded(text: str) -> str:
    if text.isascii():
        return text.lower().replace("'", "")
    return unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", text.casefold())))


@functools.lru_cache(50_000)
def key_of(text: str) -> str:
    return " ".join(_WORD.findall(folded(text)))


def words_in(text: str) -> set[str]:
    """Those made of letters. It is quick for a whole column at once."""
    different = " ".join(set(text.translate(_WITHOUT_DIGITS).split()))
    return set(re.findall(LETTERS, folded(different)))


def forms_of(word: str) -> list[str]:
    """The word, and then what may be its singular or its plural."""
    if len(word) < 3 or not word.isalpha():
        return [word]
    forms = [word, f"{word}s", f"{word}es", re.sub("y$", "ies", word), re.sub("ies$", "y", word)]
    forms += [re.sub("(?<=...)s$", "", word), re.sub("(?<=[hsxo])es$", "", word)]
    return list(dict.fromkeys(forms))
