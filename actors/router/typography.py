"""Undoing what phones and chat clients do to typed shell text."""

import re
from collections.abc import Iterable

from actors.common.machine.programs import is_program
from actors.messages import Entity
from supervisors.record import record

_MARKERS = {"bold": "**", "italic": "__", "strikethrough": "~~", "spoiler": "||", "code": "`"}
_QUOTES = {"“": '"', "”": '"', "„": '"', "‟": '"', "‘": "'", "’": "'", "‚": "'", "‛": "'"}
_SYMBOLS = {"—": "--", "–": "--", "«": "<<", "»": ">>", "…": "...", "\u00a0": " ", "\u202f": " "}
_FENCED = re.compile(r"\s*```(?:\w*\n)?(.*?)\n?```\s*", re.DOTALL)


@record
class Repair:
    text: str
    # Why the repair may be wrong, if it may.
    guess: str | None = None


def _restore_markers(text: str, entities: list[Entity]) -> list[tuple[str, bool]]:
    """Each character, and whether it is in code and so was spared by the client."""
    marked = [e for e in entities if e.kind in _MARKERS]
    literal = [e for e in entities if e.kind in ("code", "pre")]
    inserts: dict[int, str] = {}
    for entity in sorted(marked, key=lambda e: (e.start, -e.end)):
        inserts[entity.start] = inserts.get(entity.start, "") + _MARKERS[entity.kind]
    for entity in sorted(marked, key=lambda e: (e.start, -e.end)):
        inserts[entity.end] = _MARKERS[entity.kind] + inserts.get(entity.end, "")
    characters = []
    for at in range(len(text) + 1):
        characters += [(marker, True) for marker in inserts.get(at, "")]
        characters += [(found, any(e.start <= at < e.end for e in literal)) for found in text[at : at + 1]]
    return characters


def _straighten(characters: list[tuple[str, bool]]) -> Repair:
    text = "".join(character for character, _ in characters)
    out, guess, straightened = [], None, False
    quote, typed_straight, escaped = "", False, False
    for at, (character, literal) in enumerate(characters):
        before, after = text[at - 1 : at], text[at + 1 : at + 2]
        # Whoever can type straight quotes meant the curly ones inside them.
        if not literal and character in _QUOTES and not (quote and (typed_straight or quote != _QUOTES[character])):
            if before.isalpha() and after.isalpha() and _QUOTES[character] == "'":
                guess = f"{character} may be an apostrophe or a quote"
            character, straightened = _QUOTES[character], True
        elif not literal and character in _QUOTES and not typed_straight:
            character = _QUOTES[character]
        elif not literal and character in _SYMBOLS:
            if character == "–":
                guess = "– may stand for - or for --"
                character = "-" if re.match(r"\w{1,3}\b", text[at + 1 :]) else "--"
            else:
                inside_word = character == "—" and before.isalnum()
                if (
                    (quote and not character.isspace())
                    or inside_word
                    or (character in "«»" and "«" in text and "»" in text)
                ):
                    guess = f"{character} may be meant as it is, or stand for {_SYMBOLS[character]}"
                character = _SYMBOLS[character]
        if character in ("'", '"') and not escaped and quote in ("", character):
            quote, typed_straight = "" if quote else character, text[at] == character
        escaped = character == "\\" and not escaped and quote != "'"
        out.append(character)
    return Repair("".join(out), guess or ("the quotes do not pair up" if quote and straightened else None))


def repair(text: str, entities: Iterable[Entity], start: int = 0) -> Repair:
    """What was typed from `start` on. Text that is wholly in code formatting is taken as it is."""
    start += len(text[start:]) - len(text[start:].lstrip())
    typed = text[start:].rstrip()
    inside = [
        Entity(e.kind, max(e.start - start, 0), min(e.end - start, len(typed))) for e in entities if e.end > start
    ]
    if any(e.kind in ("code", "pre") and (e.start, e.end) == (0, len(typed)) for e in inside):
        return Repair(typed)
    if fenced := _FENCED.fullmatch(typed):
        return Repair(fenced[1])
    if typed.isascii() and not any(e.kind in _MARKERS for e in inside):
        return Repair(typed)
    repaired = _straighten(_restore_markers(typed, inside))
    if any(e.kind == "code" for e in inside):
        return Repair(
            repaired.text, "code formatting inside a command may stand for backticks, which run what they hold"
        )
    return repaired


def repair_command(text: str, entities: Iterable[Entity], start: int) -> Repair:
    repaired = repair(text, entities, start)
    first = re.match(r"[A-Z][a-z0-9]+(?=\s|$)", repaired.text)
    literal = any(e.kind in ("code", "pre") for e in entities)
    if first and not literal and not is_program(first[0]) and (first[0] == "Cd" or is_program(first[0].lower())):
        return Repair(first[0].lower() + repaired.text[first.end() :], f"your keyboard may have capitalised {first[0]}")
    return repaired
