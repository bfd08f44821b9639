"""Days that are known by name."""

import re
from datetime import date

_FIXED = {
    "christmas eve": "24 december",
    "(?:christmas|xmas)(?: day)?": "25 december",
    "new year'?s? eve|the end of (?:the|this) year": "31 december",
    "(?:the )?new year'?s?(?: day)?": "1 january",
    "hallowe'?en": "31 october",
    "valentine'?s?(?: day)?": "14 february",
    "the weekend": "saturday",
}
HOLIDAYS = "|".join([*_FIXED, "easter(?: sunday)?"])


def as_date_words(name: str, today: date) -> str:
    """Any other words stay as they are."""
    said = name.lower().replace("’", "'")
    if said in ("easter", "easter sunday"):
        from dateutil.easter import easter

        return str(next(day for year in (today.year, today.year + 1) if (day := easter(year)) >= today))
    return next((words for pattern, words in _FIXED.items() if re.fullmatch(pattern, said)), name)
