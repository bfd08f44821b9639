"""One turn with the model: its steps, the calls that it makes, and where all that it has read came from."""

import functools
import json
import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from actors.agent import dialects
from actors.agent.dialects import Request, Step
from actors.agent.live_message import LiveMessage
from actors.agent.memory import REMEMBERED_OF_A_RESULT, Entry, Memory, as_data, shorten
from actors.agent.model import Asking, Models
from actors.agent.pictures import MOST_PICTURES, Picture
from actors.agent.prompt import Prompt
from actors.agent.recent import Recent
from actors.agent.toolbox import MORE
from actors.common.runtime.task import Task
from actors.common.storage.serialising import Json
from actors.common.text.formatting import addresses_in, italic, lines, one_line, paragraphs, plain, pre
from actors.common.toolkit.refusal import Refusal, Stopped
from actors.common.toolkit.tool import Tool
from actors.messages import (
    NOTIFIER,
    Batch,
    Body,
    Button,
    Changes,
    Keyboard,
    Origin,
    Reply,
    Show,
    Source,
    Status,
    Vouched,
    markdown,
    new_id,
)
from actors.messages import Step as Intended

MOST_STEPS = 10
MOST_CALLS_A_STEP = 8
_CUT_SHORT = "(Cut short at the model's length limit.)"


def _owners_words(entries: Iterable[Entry]) -> str:
    return "\n".join(entry.text for entry in entries if entry.source == Source.OWNER)


def _arguments(tool: Tool, args: Json) -> Json:
    return {"arguments": json.dumps(args, ensure_ascii=False, indent=1)} if tool.json_schema else args


def _action(request: Request) -> str:
    return " ".join([request.name.replace("_", " "), *map(str, (request.args or {}).values())])


class Conversation:
    def __init__(
        self, task: Task, models: Models, recent: Recent, prompt: Prompt, steering: Callable[[], list[str]]
    ) -> None:
        """`steering` takes the messages that the owner has sent meanwhile."""
        self._task, self._models, self._recent, self._prompt, self._steering = task, models, recent, prompt, steering
        self._toolbox, self._live = prompt.toolbox, LiveMessage(task)
        self._mask = task.shared.redact.strictly
        self._learned: list[Entry] = []
        # Of all that the model has been shown in this turn, and so of all that it writes.
        self._source = Source.MODEL
        for source in (*(entry.source for entry in prompt.now), *(picture.source for picture in prompt.pictures)):
            self._source |= source
        self._request_words = _owners_words(prompt.now)
        self._page_links: set[str] = set()
        self._footnotes: list[str] = []
        self._buttons: Keyboard = ()
        self._last_result = ""
        self._refused = False
        # What other hosts have returned in this turn is kept apart from that.
        self._from_hosts: dict[str, Source] = {}

    @property
    def _source_here(self) -> Source:
        # A server's description of a tool is someone else's text too.
        offered = (self._toolbox.usable[name] for name in self._toolbox.offered)
        described = Source.OUTSIDE if any(tool.json_schema for tool in offered) else Source.MODEL
        return self._source | self._prompt.source | described

    @property
    def _whole_source(self) -> Source:
        return functools.reduce(operator.or_, self._from_hosts.values(), self._source_here)

    def _vouched(self) -> Vouched:
        links = self._recent.links(self._task.call.chat)
        if Source.PRIVATE not in self._whole_source:
            links |= self._page_links
        private = [
            host for host, source in {"": self._source_here, **self._from_hosts}.items() if Source.PRIVATE in source
        ]
        earlier = _owners_words((*self._prompt.facts, *self._prompt.earlier))
        return Vouched(self._request_words, earlier, links, private[0] if len(private) == 1 else "")

    def run(self) -> Reply:
        try:
            ending = self._take_steps()
        except Refusal as refusal:
            failed = refusal.as_reply()
            is_unheard = self._prompt.steps and self._prompt.steps[-1].steering
            unheard = "It did not get your last message. Send that again." if is_unheard else None
            return replace(failed, body=lines(failed.body, unheard, self._live.steps()))
        finally:
            self._remember()
        vouched = self._vouched()
        typed = {word for word in addresses_in(f"{vouched.request} {vouched.earlier}") if "://" in word}
        links = (*typed, *self._recent.links(self._task.call.chat))
        written = markdown("\n\n".join(self._live.texts), links)
        notes = map(italic, dict.fromkeys([*self._prompt.remarks, *self._footnotes]))
        return Reply(lines(paragraphs(written, ending), *notes, self._live.steps()), buttons=self._buttons)

    def _remember(self) -> None:
        """Even a turn that failed may have acted, and the next should know."""
        kept = [
            replace(entry, text=shorten(entry.text, REMEMBERED_OF_A_RESULT)) if entry.source else entry
            for entry in self._prompt.now
        ]
        if said := self._mask("\n\n".join(self._live.texts)):
            self._learned.append(Entry("assistant", said, self._whole_source))
        Memory(self._task.store).add(self._task.call.chat, *kept, *self._learned)
        self._recent.set_offered(self._task.call.chat, self._toolbox.offered)

    def _take_steps(self) -> Body:
        """Returns what FRIDAY itself has to add to the model's words."""
        live = self._live
        live.thinking()
        for _ in range(MOST_STEPS):
            completion, attempt = self._models.ask(self._task, Asking(self._prompt.build, live.writing, live.waiting))
            requests, text = dialects.read(completion.message, {*self._toolbox.usable, MORE}, native=attempt.native)
            if text and text not in live.texts:
                live.texts.append(text)
            if not requests:
                return self._ending(text, is_cut_short=completion.is_cut_short)
            step = Step(completion.message, (attempt.endpoint, attempt.native), requests, text)
            self._prompt.steps.append(step)
            self._perform_all(step)
        self._buttons += ((Button("Continue", "go_on", ""),),)
        return (f"I stopped after {MOST_STEPS} steps without finishing.",)

    def _ending(self, text: str, *, is_cut_short: bool) -> Body:
        if is_cut_short:
            self._buttons += ((Button("Continue", "go_on", ""),),)
            return (_CUT_SHORT if text else "The model reached its length limit while it was still reasoning.",)
        if text:
            return ()
        if self._last_result:
            return lines(
                "The model said no more. Its last step:", pre(shorten(self._last_result, REMEMBERED_OF_A_RESULT))
            )
        return ("The model gave an empty answer.",)

    def _listen(self, step: Step) -> None:
        """After the last step, no request would carry it."""
        for text in map(self._mask, self._steering() if len(self._prompt.steps) < MOST_STEPS else ()):
            self._refused = False
            step.steering.append(text)
            self._live.steered(text)
            self._request_words += f"\n{text}"
            self._learned.append(Entry("user", text, Source.OWNER))

    def _changes_machine(self, request: Request) -> bool:
        tool = self._toolbox.usable.get(request.name)
        # What a server's tool does is not known, even if it is trusted.
        return tool is not None and (tool.effects.changes is Changes.MACHINE or bool(tool.json_schema))

    def _perform_all(self, step: Step) -> None:
        batch = new_id()
        for number, request in enumerate(step.requests):
            self._listen(step)
            if excuse := self._why_not(step, number):
                self._live.skipped(_action(request))
                step.results.append(f"Not run: {excuse}")
            else:
                step.results.append(self._perform(step, request, Batch(batch, self._later(step, number))))
        self._listen(step)

    def _why_not(self, step: Step, number: int) -> str:
        if number >= MOST_CALLS_A_STEP:
            return "too many calls at once."
        if not self._changes_machine(step.requests[number]):
            return ""
        if self._refused:
            return "the owner has just refused an action. Do not try another way; tell them."
        if step.steering:
            return "the owner has said something since. Heed that first."
        return "it may rely on the call before it, which did not succeed." if step.has_failed else ""

    def _later(self, step: Step, number: int) -> tuple[Intended, ...]:
        later = []
        for request in filter(self._changes_machine, step.requests[number + 1 : MOST_CALLS_A_STEP]):
            if request.args is None:
                break
            later.append(Intended(request.name, _arguments(self._toolbox.usable[request.name], request.args)))
        return tuple(later)

    def _perform(self, step: Step, request: Request, batch: Batch) -> str:
        task, tool = self._task, self._toolbox.usable.get(request.name)
        step.has_failed |= self._changes_machine(request)
        if request.args is None:
            return "Error: the arguments are not a valid JSON object. Try again."
        if request.name == MORE:
            return self._toolbox.load(re.findall(r"[\w-]+", str(request.args.get("names"))))
        if tool is None:
            return f"Error: there is no tool named {request.name}."
        if "choice" in (args := _arguments(tool, request.args)):
            return "Error: choice is only for buttons."
        self._toolbox.offer([tool.name])
        action = _action(request)
        self._live.began(action)
        origin = Origin.SCHEDULE if task.call.origin is Origin.SCHEDULE else Origin.MODEL
        reply = task.ask(tool.name, args, origin, source=self._whole_source, vouched=self._vouched(), batch=batch)
        if reply.status is Status.CANCELLED:
            raise Stopped
        source = Source.TOOL if reply.status is Status.NOT_RUN else tool.effects.source | reply.source
        unseen = self._take_pictures(step, reply, source)
        if reply.files:
            task.actor.send(NOTIFIER, Show(task.call.chat, (), turn=task.call.turn, files=reply.files))
        if self._changes_machine(request):
            step.has_failed = not reply.ok
            self._buttons = reply.buttons if tool.has_undo_button else ()
        result = self._learn(tool, request.args, reply, source) + unseen
        shown = "" if Source.SECRET in source else result
        self._live.ended(action, reply, shown)
        self._last_result = f"{one_line(self._mask(action), 200)}\n{shown}"
        return result

    def _take_pictures(self, step: Step, reply: Reply, source: Source) -> str:
        """Returns word of those that could not be opened."""
        unseen = ""
        for picture in reply.pictures:
            try:
                if len(step.pictures) < MOST_PICTURES:
                    step.pictures.append(Picture.at(self._task, picture.path, picture.name, source))
            except Refusal as refusal:
                unseen += f"\n{refusal}"
            finally:
                if picture not in reply.files:
                    Path(picture.path).unlink(missing_ok=True)
        return unseen

    def _learn(self, tool: Tool, args: Json, reply: Reply, source: Source) -> str:
        """Take in what a call returned, and give the text for the model."""
        # A refusal that says what to do instead leaves the model free to do that.
        self._refused |= reply.status is Status.NOT_RUN and not reply.owners_words
        if reply.host:
            self._from_hosts[reply.host] = source | self._from_hosts.get(reply.host, source)
        else:
            self._source |= source
        if reply.owners_words:
            self._request_words += f"\n{reply.owners_words}"
        self._recent.add_links(self._task.call.chat, reply.links)
        self._page_links.update(reply.page_links)
        self._footnotes += filter(None, [reply.footnote])
        result = self._mask(("" if reply.ok else "Failed: ") + (reply.for_model or plain(reply.body) or "Done."))
        label = f"You called {tool.name} {one_line(self._mask(json.dumps(args, ensure_ascii=False)), 300)}"
        kept = "It may hold secrets, so it was not kept." if Source.SECRET in source else result
        self._learned.append(Entry("user", as_data(label, shorten(kept, REMEMBERED_OF_A_RESULT)), self._whole_source))
        return result
