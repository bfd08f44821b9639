"""Who gets the next message. This is the one place that decides, and it changes nothing."""

import math
import os
import re
from collections.abc import Collection
from enum import Enum, auto
from functools import cached_property

from actors.common.text.answers import Verdict
from actors.common.text.prompt_texts import AGENTS_HEADING
from actors.messages import AskedFor, Incoming, OpenQuestion, Origin, Prompting, Step, Suggestion
from actors.router import bare_commands, grammar, named_files
from actors.router.chat_state import ChatState, PasswordWatch
from actors.router.help import small_talk
from actors.router.meaning.guess import Guess
from actors.router.question_claims import Candidate, Claim, claim_on
from actors.router.rules import Found, Rules, without_politeness
from actors.router.several import Reading, readings_of
from actors.router.talk import REMEMBERED_FOR, Talk, follow_on, place_meant
from supervisors.record import record

_FAILED_REMINDER = re.compile(r"(?i)remind me (?!wh|how|of|about|again|if)")
_AGENT_GONE = (
    "That agent is not waiting for an answer there, so this went nowhere. /attach reaches it if it is in tmux."
)


class To(Enum):
    # Deleted, since it may hold the PIN or a password.
    NOWHERE_PIN = auto()
    NOWHERE_EDIT = auto()
    NOWHERE_PASSWORD = auto()
    # A guest's message that answers nothing, or an edit that asks for nothing new.
    NOBODY = auto()
    # What it may answer has not been confirmed by the chat yet.
    LATER = auto()
    QUESTION = auto()
    # "no" or "cancel" to a question about a missing argument.
    NEVER_MIND = auto()
    CANCEL = auto()
    SLASH = auto()
    SHELL = auto()
    EDITED_COMMAND = auto()
    PROMPT = auto()
    PANE = auto()
    # The changed text of a file that /edit sent.
    EDITOR = auto()
    TRANSCRIBER = auto()
    IN_LINE = auto()
    UPLOADS = auto()
    UNREADABLE = auto()
    FORWARD = auto()
    LOCATION = auto()
    # It says which of the things just offered is meant.
    OFFER = auto()
    RULE = auto()
    # The exact rules, or what came before it, give it several steps or several readings.
    READINGS = auto()
    FOLLOW_UP = auto()
    # It looks like an answer to a waiting command, without its ">".
    PROMPT_HINT = auto()
    BARE_COMMAND = auto()
    CLASSIFIER = auto()
    GUESS = auto()
    QUOTED_FILES = auto()
    NAMED_FILES = auto()
    DOCUMENTS = auto()
    MODEL = auto()
    SUGGESTIONS = auto()


@record
class Route:
    to: To
    claim: Claim | None = None
    found: Found | None = None
    prompts: tuple[Prompting, ...] = ()
    # All of its text is the answer: it has no ">".
    is_bare: bool = False


@record
class Scene:
    """All that bears on one message."""

    incoming: Incoming
    chat: ChatState
    questions: tuple[OpenQuestion, ...]
    rules: Rules
    commands: Collection[str]
    locked: bool
    has_model: bool
    # It has waited in line already, or is a voice note's transcript.
    is_due: bool = False
    # None until the classifier has been asked.
    guess: Guess | None = None
    # For an edit of a request that is remembered: whether its words have changed.
    is_changed: bool | None = None

    @cached_property
    def parsed(self) -> grammar.Parsed:
        return grammar.parse(self.incoming)

    @cached_property
    def verdict(self) -> Verdict | None:
        return grammar.verdict(self.incoming)

    @cached_property
    def found(self) -> Found | None:
        return self.rules.match(self.incoming.text.strip())

    @cached_property
    def readings(self) -> tuple[Reading, ...]:
        text, talk = self.incoming.text.strip(), self._talk_referred_to()
        return (follow_on(talk, self.rules, text) if talk else ()) or readings_of(self.rules, text, self.found)

    def _talk_referred_to(self) -> Talk | None:
        chat, turn = self.chat, self.incoming.turn
        if self.follow_up or (self.found and self.found.tool.quoted_fills and turn.quoted):
            return None
        if turn.replied_to is not None or turn.quoted:
            return next((talk for talk in reversed(chat.talks) if talk.is_shown_in(turn.quoted)), None)
        asked_at = (asked.asked_at for asked in self.questions if asked.is_for(self.incoming.chat, turn))
        is_latest = turn.sent_at - chat.talk.at < REMEMBERED_FOR and chat.talk.at >= max(asked_at, default=0)
        return chat.talk if is_latest else None

    @cached_property
    def picked(self) -> Suggestion | None:
        offer = self.chat.offers.latest
        if not offer or self.incoming.origin is not Origin.TYPED:
            return None
        if self.verdict == "approve" and len(offer.suggestions) == 1:
            return offer.suggestions[0]
        said = without_politeness(self.incoming.text[:40])
        # A number may be the answer that is asked for, or the one beside a reminder.
        place = None if said.isdecimal() else place_meant(said, len(offer.suggestions))
        return None if place is None else offer.suggestions[place]

    @cached_property
    def named_files(self) -> Step | None:
        request, host = self.rules.without_host(self.incoming.text.strip())
        has_documents = self.chat.has_documents or self.chat.just_uploaded
        args = named_files.arguments_in(request, has_model=self.has_model, has_documents=has_documents)
        return Step("read_document", args, host=host) if args else None

    @property
    def follow_up(self) -> AskedFor | None:
        return self.chat.follow_up_at(self.incoming.turn)


def route(scene: Scene) -> Route:
    """In this order: a secret, an open question, a reply to a prompt, an attached program, a prefix, the rules,
    a follow-up, the classifier, the documents, the model.
    """
    incoming, kind = scene.incoming, scene.parsed.kind
    if scene.guess:
        return _route_unmatched(scene)
    if scene.is_due:
        return _route_plain(scene)
    if incoming.edited:
        return _route_edit(scene)
    if _may_be_pin(scene):
        return Route(To.NOWHERE_PIN)
    # While a password is awaited, a question can claim only a yes, a no or a reply to itself.
    if claim := _claim(scene):
        return Route(To.QUESTION, claim) if claim.prompts or claim.complaint else Route(To.LATER)
    if incoming.turn.guest:
        return Route(To.NOBODY)
    is_instruction = kind == "plain" and incoming.turn.replied_to is not None and not incoming.uploads
    if is_instruction and incoming.turn.quoted.startswith(AGENTS_HEADING):
        return Route(To.QUESTION, Claim(complaint=_AGENT_GONE))
    if bare := _route_bare_answer(scene):
        return bare
    if _is_for_pane(scene):
        return Route(To.PANE)
    if scene.verdict != "cancel" and _may_be_password(scene):
        return Route(To.NOWHERE_PASSWORD)
    if scene.verdict in ("deny", "cancel") and scene.follow_up:
        return Route(To.NEVER_MIND)
    if scene.verdict == "cancel":
        return Route(To.CANCEL)
    if _is_edited_file(scene):
        return Route(To.EDITOR)
    if kind == "answer":
        return _route_answer(scene)
    if kind != "plain":
        return Route(To.SLASH if kind == "slash" else To.SHELL)
    if incoming.uploads and incoming.uploads[0].kind in ("voice", "audio"):
        return Route(To.TRANSCRIBER)
    return Route(To.IN_LINE) if scene.chat.in_line else _route_plain(scene)


def _route_edit(scene: Scene) -> Route:
    incoming, parsed = scene.incoming, scene.parsed
    if scene.is_changed is False:
        return Route(To.NOBODY)
    is_secret_asked_for = scene.follow_up and scene.follow_up.call.secret
    if parsed.kind == "answer" or is_secret_asked_for or _may_be_password(scene):
        return Route(To.NOWHERE_EDIT)
    if _may_be_pin(scene) or re.match(r"(?i)\W{0,3}unlock", incoming.text) or (scene.found and scene.found.tool.secret):
        return Route(To.NOWHERE_EDIT)
    if parsed.kind == "bang" or (parsed.command == "on" and re.match(r"\S+\s+[!！]", incoming.text[parsed.start :])):
        return Route(To.EDITED_COMMAND)
    if not scene.is_changed:
        return Route(To.NOBODY)
    return Route(To.SLASH) if parsed.kind == "slash" else _route_request(scene) or _route_unmatched(scene)


def _route_plain(scene: Scene) -> Route:
    incoming, chat, text = scene.incoming, scene.chat, scene.incoming.text.strip()
    if incoming.uploads:
        return Route(To.UPLOADS)
    if not text:
        return Route(To.LOCATION if incoming.location else To.UNREADABLE)
    if incoming.forwarded:
        return Route(To.FORWARD)
    if scene.picked:
        return Route(To.OFFER)
    awaits_secret_argument = scene.follow_up and scene.follow_up.call.secret
    if not awaits_secret_argument and (request := _route_request(scene)):
        return request
    if scene.follow_up:
        return Route(To.FOLLOW_UP)
    if chat.awaits_input and (" " not in text or not scene.has_model or chat.password):
        return Route(To.PROMPT_HINT)
    return _route_unmatched(scene)


def _route_request(scene: Scene) -> Route | None:
    if scene.found and scene.readings == ((scene.found.step,),):
        return Route(To.RULE, found=scene.found)
    return Route(To.READINGS) if scene.readings else None


def _route_unmatched(scene: Scene) -> Route:
    incoming, chat, text = scene.incoming, scene.chat, scene.incoming.text.strip()
    if scene.named_files and re.match(r"(?i)summar", text):
        return Route(To.NAMED_FILES)
    if scene.guess is None:
        is_command = incoming.origin is Origin.TYPED and bare_commands.is_command(text)
        return Route(To.BARE_COMMAND if is_command else To.CLASSIFIER)
    if scene.guess.sure:
        return Route(To.GUESS)
    is_about_files = any(upload.kind in ("document", "photo") for upload in incoming.quoted_uploads)
    if is_about_files and (" " in text or text.endswith("?") or len(text) > len("thanks!")):
        return Route(To.QUOTED_FILES)
    if scene.named_files:
        return Route(To.NAMED_FILES)
    if (chat.has_documents or chat.just_uploaded) and (scene.has_model or not _is_for_friday(text)):
        return Route(To.DOCUMENTS)
    return Route(To.MODEL if scene.has_model else To.SUGGESTIONS)


def _is_for_friday(text: str) -> bool:
    """Without a model, a document would be searched for a greeting, or quoted in place of a reminder."""
    return bool(small_talk(text) or _FAILED_REMINDER.match(without_politeness(text[:300])))


def _route_bare_answer(scene: Scene) -> Route | None:
    """A reply to a prompt answers it, and so does a plain message while the chat is attached."""
    incoming, chat, parsed = scene.incoming, scene.chat, scene.parsed
    is_own_text = (
        incoming.origin is Origin.TYPED and incoming.text.strip() and not (incoming.forwarded or incoming.uploads)
    )
    if not is_own_text or parsed.kind == "answer" or (parsed.kind == "slash" and parsed.command in scene.commands):
        return None
    replied_to = incoming.turn.replied_to
    if replied := tuple(prompt for prompt in chat.prompts.values() if replied_to and prompt.message == replied_to):
        # A command sent as a reply to a running one is still a command, unless a password is wanted.
        is_command = parsed.kind == "bang" and replied[0].awaits != "secret"
        return None if is_command or scene.verdict == "cancel" else Route(To.PROMPT, prompts=replied, is_bare=True)
    if replied_to and any(prompt.message is None and prompt.awaits for prompt in chat.prompts.values()):
        return Route(To.LATER)
    if chat.attached in chat.catching_up:
        return Route(To.LATER)
    if replied_to in chat.password_messages:
        return None
    attached = chat.prompts.get(chat.attached or "")
    # With a password awaited elsewhere in the chat, this may be that password.
    if not chat.attached or (chat.password and not (attached and attached.awaits == "secret")):
        return None
    if parsed.kind == "bang" and not (attached and attached.awaits == "secret"):
        return None
    return Route(To.PROMPT, prompts=(attached,) if attached else (), is_bare=True)


def _is_for_pane(scene: Scene) -> bool:
    incoming, chat, parsed = scene.incoming, scene.chat, scene.parsed
    if not chat.pane or incoming.origin is not Origin.TYPED or incoming.forwarded or incoming.uploads:
        return False
    is_about_other_message = incoming.turn.replied_to and not incoming.turn.quoted.startswith(chat.pane.heading)
    # A password that FRIDAY's own shell asked for may be on its way.
    if is_about_other_message or (chat.password and not chat.pane.wants_password) or not incoming.text.strip():
        return False
    if parsed.kind == "bang":
        return chat.pane.wants_password
    return not chat.awaits_input if parsed.kind == "answer" else parsed.command not in scene.commands


def _is_edited_file(scene: Scene) -> bool:
    """A file of its name, a code block, or a reply to the file or to the message that came with it."""
    incoming, editing = scene.incoming, scene.chat.editing
    if (
        editing is None
        or incoming.origin is not Origin.TYPED
        or incoming.forwarded
        or scene.parsed.command in scene.commands
    ):
        return False
    if incoming.turn.sent_at > editing.until:
        return False
    name = os.path.basename(editing.path)
    stem = os.path.splitext(name)[0]
    if any(upload.name == name for upload in incoming.quoted_uploads) or editing.path in incoming.turn.quoted:
        return scene.parsed.kind != "bang"
    if incoming.uploads:
        return bool(re.fullmatch(rf"{re.escape(stem)}(?: ?\(\d+\)|[-_ ]\d+)?(?:\..*)?", incoming.uploads[0].name))
    is_code = any(e.kind == "pre" and e.start == 0 and e.end >= len(incoming.text.rstrip()) for e in incoming.entities)
    return is_code and scene.parsed.kind != "bang"


def _route_answer(scene: Scene) -> Route:
    prompts, incoming = list(scene.chat.prompts.values()), scene.incoming
    if scene.chat.catching_up:
        return Route(To.LATER)
    if incoming.turn.replied_to is not None:
        replied = [prompt for prompt in prompts if prompt.message == incoming.turn.replied_to]
        if not replied and any(prompt.message is None for prompt in prompts):
            return Route(To.LATER)
        prompts = replied
    elif incoming.replied_to_key:
        prompts = [prompt for prompt in prompts if prompt.key == incoming.replied_to_key]
    return Route(To.PROMPT, prompts=tuple(prompts))


def _claim(scene: Scene) -> Claim | None:
    if not scene.questions:
        return None
    incoming, chat, parsed = scene.incoming, scene.chat, scene.parsed
    is_own_text = bool(incoming.text.strip()) and not (incoming.forwarded or incoming.uploads)
    is_bare_reply = incoming.turn.replied_to is not None and parsed.command not in scene.commands
    newest_job = max((job.asked_at for job in scene.questions if not job.is_confirmation), default=0)
    follow_up_is_newer = scene.follow_up and scene.follow_up.call.turn.sent_at + 1 >= newest_job
    prompted_in = (prompt.message or math.inf for prompt in chat.prompts.values() if prompt.awaits)
    candidate = Candidate(
        incoming,
        scene.verdict,
        is_free_text=is_own_text and (parsed.kind == "plain" or is_bare_reply),
        is_request=lambda: bool(scene.readings or scene.picked),
        contested=bool(chat.pane or chat.awaits_input or chat.password or follow_up_is_newer),
        newest_prompt=math.inf if chat.pane else max(prompted_in, default=0),
        is_in_pane=bool(chat.pane),
    )
    return claim_on(candidate, scene.questions)


def _may_be_pin(scene: Scene) -> bool:
    is_asked_for = scene.follow_up and scene.follow_up.call.secret and scene.parsed.kind == "plain"
    if not scene.locked or scene.incoming.turn.guest or is_asked_for:
        return False
    is_request = bool(scene.verdict or scene.readings)
    return grammar.could_be_pin(scene.incoming, scene.parsed, scene.commands, is_request=is_request)


def _may_be_password(scene: Scene) -> bool:
    chat, incoming = scene.chat, scene.incoming
    is_question_for_model = " " in incoming.text.strip() and scene.has_model
    if incoming.turn.replied_to in chat.password_messages and not (is_question_for_model or scene.found):
        return grammar.could_be_password(incoming, scene.parsed, scene.commands)
    if chat.password is None:
        return False
    # Once warned, the owner may make requests; and once the prompt is over, say anything but a lone word.
    is_sentence = " " in scene.incoming.text.strip() and not chat.awaits_input
    if chat.password is PasswordWatch.WARNED and (is_sentence or scene.found):
        return False
    return grammar.could_be_password(scene.incoming, scene.parsed, scene.commands)
