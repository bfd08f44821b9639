"""What the owner is offered for a tap. A button holds only an id, and the rest is kept here."""

from dataclasses import field, replace

from actors.common.text.formatting import clip, one_line, visible
from actors.common.toolkit.catalogue import Catalogue
from actors.messages import Answer, Button, Incoming, Origin, Source, Step, Suggestion, Turn
from actors.router import bare_commands
from actors.router.meaning.guess import Guess
from supervisors.record import record

# In words. A voice note this long may be no request at all.
SHORTEST_DICTATION = 15
MOST_OFFERED = 3
MOST_KEPT = 30
OFFERED_FOR = 3600
LONGEST_LABEL = 60


@record
class Offer:
    """One message's buttons, of which one can be used."""

    suggestions: tuple[Suggestion, ...]
    turn: Turn
    source: Source = Source.OWNER
    # What a suggestion with no steps does.
    answer: Answer | None = field(default=None, repr=False)

    @property
    def buttons(self) -> tuple[tuple[Button, ...], ...]:
        return tuple((suggestion.button,) for suggestion in self.suggestions)


class Offers:
    def __init__(self) -> None:
        self._kept: list[Offer] = []
        # Until the owner says something else, "the second one" picks from it.
        self.latest: Offer | None = None

    def add(self, offer: Offer) -> None:
        self._kept = [*self._kept[-MOST_KEPT:], offer]
        self.latest = offer

    def take(self, suggestion_id: str, by: Turn) -> tuple[Offer, Suggestion] | None:
        for offer in self._kept:
            is_open = by.sent_at - offer.turn.sent_at < OFFERED_FOR
            is_theirs = by.sender == offer.turn.sender or not (by.guest or offer.answer)
            for suggestion in offer.suggestions:
                if suggestion.id == suggestion_id and is_open and is_theirs:
                    self._kept.remove(offer)
                    self.latest = None
                    return offer, suggestion
        return None


def in_words(catalogue: Catalogue, step: Step) -> str:
    tool = catalogue.by_name[step.tool]
    action = tool.summary if tool.missing(step.args) else tool.recorded(step.args)
    if action == tool.summary:
        # What follows is for /help.
        action = action.partition("; ")[0]
    return visible(one_line(f"{action} on {step.host}" if step.host else action, 300))


def suggestion_of(catalogue: Catalogue, steps: tuple[Step, ...]) -> Suggestion:
    room = LONGEST_LABEL // len(steps)
    return Suggestion(" + ".join(clip(in_words(catalogue, step), room) for step in steps), steps)


def unsure_readings(incoming: Incoming, guess: Guess) -> tuple[tuple[Step, ...], ...]:
    """The tap on one of these is all that it needs, unless the gate would ask anyway."""
    steps = [replace(step, is_guess=bool(step.names) or incoming.edited) for step in guess.likely]
    if incoming.origin is Origin.TYPED and bare_commands.may_be_command(incoming.text):
        program, *rest = incoming.text.split()
        steps.insert(0, Step("run_bare", {"command": " ".join([program.lower(), *rest])}))
    if incoming.origin is Origin.VOICE and len(incoming.text.split()) >= SHORTEST_DICTATION:
        steps.insert(0, Step("add_note", {"text": incoming.text}))
    return tuple((step,) for step in steps[:MOST_OFFERED])
