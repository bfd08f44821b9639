"""The text of a PDF's page."""

import re
from typing import Any

# PDFium puts one of these for a hyphen at the end of a line.
_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")


def page_lines(page: Any) -> list[str]:
    return _LINE_END_HYPHEN.sub("", page.get_textpage().get_text_range()).splitlines()
