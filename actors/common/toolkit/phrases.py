"""The vocabulary that tools write their plain-language phrasings in.

A pattern must match the whole request, once politeness is stripped from its ends, commas are dropped, and
"what's" or "how's" at its start is spelled out. Named groups become arguments.
"""

import os
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from supervisors.glance import glance
from supervisors.record import record

Arguments = dict[str, Any]


@record
class Phrase:
    pattern: str
    # Turns the groups into arguments, or gives None if they make no sense after all.
    refine: Callable[[Arguments], Arguments | None] | None
    fixed: Mapping[str, Any]
    # Its groups are the owner's own words, to be kept with their commas and full stops.
    verbatim: bool

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.IGNORECASE | re.DOTALL)

    def arguments(self, request: str) -> Arguments | None:
        if not (found := self.compiled.fullmatch(request)):
            return None
        # A group's name may end in digits, so that one pattern can have it in several places.
        groups = {name.rstrip("0123456789"): text for name, text in found.groupdict().items() if text}
        return self.refine({**self.fixed, **groups}) if self.refine else {**self.fixed, **groups}


def phrase(
    pattern: str, refine: Callable[[Arguments], Arguments | None] | None = None, *, verbatim: bool = False, **fixed: Any
) -> Phrase:
    return Phrase(pattern, refine, fixed, verbatim)


# "tell me", "show me", "what is" and their kin. The router strips the ones that lead into a question.
SHOW = r"(?:(?:what (?:is|are)|show(?: me)?|list|give me|get(?: me)?|check|display|read(?: me)?|see|view|print) )?"
MY = r"(?:(?:my|the|this|our|your) )?"
NOW = r"(?: (?:right now|now|currently|at the moment|at present|exactly))*"
MACHINE = r"(?:system|machine|computer|pc|server|laptop|box|desktop|host|pi)"
HERE = rf"(?: (?:on|of|in|for) {MY}{MACHINE}| here)?{NOW}"

_NOT_A_NAME = (
    r"(?!(?:and|or|then|but|not|if|when|while|so|to|my|your|our|me|i|you|it|is|are|was|will|be|in|on|at|for|with"
    r"|a|an|this|that|next|last|today|tomorrow|tonight|now|right|like|here|there|outside|please|what|how|should"
    r"|just|tmrw|currently|exactly|over|going|celsius|fahrenheit"
    r"|general|weekend|week|morning|afternoon|evening)\b)"
)
_NAME_WORD = rf"{_NOT_A_NAME}[^\W\d_][\w.'’/-]*"
PLACE = rf"{_NAME_WORD}(?: {_NAME_WORD}){{0,4}}"

FOLDERS = r"(?:downloads?|documents|desktop|pictures|photos|music|videos|home)"
# Something that can only be a path: quoted, or with a slash or an extension.
PATH = r"""(?:"[^"]+"|“[^”]+”|[~/]\S*|\.\.?(?:/\S*)?|[\w.+-]+/\S*|[\w+-]*(?:\.[\w+-]+)*\.[A-Za-z]\w{0,9})"""
FOLDER = rf"(?:{PATH}|{MY}{FOLDERS}(?: folder| directory)?|{MY}[\w.-]+ (?:folder|directory))"


def with_folders(args: Arguments) -> Arguments:
    """Turn "my downloads folder" into its path."""
    import platformdirs

    for name in args.keys() & {"path", "folder", "source", "destination"}:
        if re.fullmatch(PATH, args[name]):
            args[name] = args[name].strip('"“”')
            continue
        word = re.sub(rf"(?i)^{MY}| (?:folder|directory)$", "", args[name])
        known = {"download": "downloads", "photos": "pictures"}.get(word.lower(), word.lower())
        if known in ("home", "current", "this", "folder", "directory"):
            args[name] = "~" if known == "home" else "."
        elif re.fullmatch(FOLDERS, known):
            folder = glance(getattr(platformdirs, f"user_{known}_dir"), f"~/{known.title()}")
            # From the home folder, so that it holds on another host too.
            args[name] = re.sub(f"^{re.escape(os.path.expanduser('~'))}/", "~/", folder)
        else:
            args[name] = word
    return args
