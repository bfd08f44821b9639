"""A request in the owner's own words, from which a tool's reader takes its arguments. What is left is weighed."""

import re
from collections.abc import Callable, Container

from actors.common.toolkit.phrases import Arguments

_COMMON = """
a an the my our your this that these those it its it's i i'm im i've ive i'd i'll me we we're us you u ur yours them
they there here is are am was were be been being has have had got do does did can could would will should may might
must shall what what's whats which who who's how how's hows where where's wheres why of to in on at for from with into
onto by as about up down out off over and or so then just please pls plz kindly thanks thank thx ty hey hi hello yo ok
okay oh um uh hmm well mate buddy friday now currently right quick quickly real really very quite pretty bit little
some any anything something all much many more still again also too rn atm lol show tell give get let know see look
check want wanna need like go going gonna make take have help able mind wondering wonder curious thing stuff
exactly actually current moment lately there's that's let's lets gimme lemme sec whether kind sort way back one maybe
think sure seems seem looks looking doing new already yet ever even else other own damn bloody asap cheers possible
put pop stick lmao ugh tbh omg btw tho bro dude tf ta sorry guess reckon honestly kinda
"""
COMMON_WORDS = frozenset(_COMMON.split())
NEGATION = r"no|not|never|\w+n't|dont|didnt|skip|leave"
# It stands where something was taken, so that the words on either side are no pair.
GAP = "\x00"
# In place of a kind to look among: the name is a new one, in the folder of the call's first argument.
BESIDE = "beside"
_WORD = r"[\w~/$#][\w'~/.:@+*-]*(?<![.:'-])|\x00"
_KIND_OF_THING = r"(?i) (?:service|container|process|app|folder|directory|repo|project|package|library)\b"


def words_in(text: str) -> list[str]:
    return re.findall(_WORD, text.lower().replace("’", "'"))


class Said:
    def __init__(self, text: str, wording: Container[str], ordinary: Container[str], names: Container[str]) -> None:
        """`wording` has the words that this tool is asked for with; the others are known as no name, and as names."""
        self.whole = self.rest = text.replace("’", "'")
        self._wording, self._ordinary, self._known_names = wording, ordinary, names
        # The arguments that are still the owner's word for something, each with what to look among.
        self.names: list[tuple[str, str]] = []

    def has(self, pattern: str) -> bool:
        return bool(re.search(rf"(?i)(?<!\w)(?:{pattern})(?!\w)", self.whole))

    def take(self, pattern: str) -> re.Match[str] | None:
        """The first match that begins and ends with a word."""
        found = re.search(rf"(?i)(?<![\w./~-])(?:{pattern})(?![\w/])", self.rest)
        if found:
            self._cut(*found.span())
        return found

    def take_longest(self, fits: Callable[[str], object], most_words: int = 12) -> str:
        """The longest run of words that `fits`."""
        words = list(re.finditer(r"[^\s\x00]*[^\s\x00,?!.:]|\x00", self.rest))
        for length in range(min(most_words, len(words)), 0, -1):
            for first, last in zip(words, words[length - 1 :], strict=False):
                run = self.rest[first.start() : last.end()]
                if GAP not in run and fits(run):
                    self._cut(first.start(), last.end())
                    return run
        return ""

    def is_wording(self, word: str) -> bool:
        word = word.lower()
        return word == GAP or word in COMMON_WORDS or word in self._wording or word.removesuffix("s") in self._wording

    def _own_runs(self) -> list[list[re.Match[str]]]:
        runs: list[list[re.Match[str]]] = [[]]
        for word in re.finditer(_WORD, self.rest):
            if self.is_wording(word[0].removesuffix("'s")):
                runs.append([])
            else:
                runs[-1].append(word)
        return [run for run in runs if run]

    def take_name(self, most_words: int = 4) -> str:
        """The words that are most like a name: no part of how this is asked for, and best if unheard of."""

        def strangeness(run: list[re.Match[str]]) -> tuple[bool, ...]:
            words = [word[0].lower().removesuffix("'s") for word in run]
            return (
                bool(re.match(_KIND_OF_THING, self.rest[run[-1].end() :])),
                any(word in self._known_names for word in words),
                any(word not in self._ordinary and not word.endswith(("ing", "ed", "ly")) for word in words),
                run[0].start() > 0,
            )

        runs = [run for run in self._own_runs() if not any(re.fullmatch(NEGATION, word[0].lower()) for word in run)]
        if not runs:
            return ""
        run = max(runs, key=strangeness)
        if len(run) > most_words:
            run = [max(run, key=lambda word: strangeness([word]))]
        return self._cut(run[0].start(), run[-1].end()).removesuffix("'s")

    def take_own_words(self, *, to_the_end: bool = False) -> str:
        """From the first word that is no part of how this is asked for, to the last or to the end of its clause."""
        runs = self._own_runs()
        if not runs:
            return ""
        end = runs[-1][-1].end()
        if to_the_end:
            end += len(re.split(r"(?i)[,.?!\x00]| please| for me| (?:as|to|in) (?:a|my) ", self.rest[end:])[0])
        return self._cut(runs[0][0].start(), end).replace(GAP, "").strip()

    def _cut(self, start: int, end: int) -> str:
        taken = self.rest[start:end]
        self.rest = f"{self.rest[:start]} {GAP} {self.rest[end:]}"
        return taken


# It gives None if the request cannot be for its tool. An argument that it leaves out is asked for.
Reader = Callable[[Said], Arguments | None]
