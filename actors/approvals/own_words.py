"""Whether an argument is made of the owner's own words, so that a model cannot have hidden anything in it."""

import re
from collections import Counter

from actors.common.text.formatting import addresses_in
from actors.messages import Vouched

# A model may add each of these once, to make a query or a note read well.
_GLUE = Counter(["a", "an", "the", "of", "in", "on", "for", "to", "and", "is", ",", ".", "?"])


def _pieces(text: str) -> Counter[str]:
    """Words and signs alike, since a secret can be spelled in either."""
    return Counter(re.findall(r"\w+|[^\w \n]", text.casefold().replace("’", "'")))


def made_of(text: str, owners: str) -> bool:
    """No word may come more often than the owner used it, which leaves no room to spell with."""
    if text.casefold() not in owners.casefold() and re.search(r"[ \n]{3}", text):
        return False
    pieces = _pieces(text)
    added = pieces - _pieces(owners)
    return not added - _GLUE and added.total() <= pieces.total() // 2


def _bare(address: str) -> str:
    host, _, rest = re.sub(r"(?i)^https?://", "", address).partition("/")
    return f"{host.lower()}/{rest}".removesuffix("/")


def is_given(address: str, vouched: Vouched) -> bool:
    """An address counts only whole: one put together from the owner's words leads to someone else."""
    given = {_bare(known) for known in addresses_in(f"{vouched.request} {vouched.earlier}") | vouched.links}
    return _bare(address) in given | {known.partition("/")[0] for known in given}
