"""/start, /help and its topics, and what is said when a request is not understood."""

import re
from dataclasses import replace

from actors.common.text.formatting import bold, code, fail, in_rows, italic, lines, paragraphs
from actors.common.text.spelling import near_matches
from actors.common.toolkit.catalogue import Catalogue
from actors.common.toolkit.tool import Tool
from actors.messages import Body, Button, Reply
from actors.router.topics import TOPICS, Topic

MOST_EXAMPLES = 12
_WAYS_IN = lines(
    ("💬 Ask in plain words: ", italic("how's my system?"), " or ", italic("remind me to call Sam at 5pm")),
    ("💻 Run a command: ", code("!df -h")),
    "📎 Send a file, and ask about it",
    "🎤 Send a voice note in place of typing",
)
_COMMANDS_FOR = {"time zone": "timezone", "quiet hours": "settings", "setting": "settings"}
_SMALL_TALK = {
    "(?:hi|hello|hey)(?: there)?|good (?:morning|afternoon|evening)": "Hello. /help shows what I can do.",
    "good ?night|bye|goodbye|see you": "Goodbye. I will keep watch.",
    "how are you(?: doing)?": "I am here. /status shows my health.",
    "who are you|what are you": "I am FRIDAY, and I run this machine for you. /help shows what I can do.",
    "ok|okay|👍": "If that answers a question of mine, say yes or no.",
    "thanks|thank you|thanks a lot|cheers": "You are welcome.",
}
_ALL_TOPICS = Button("📖 All topics", "help", "")


def _button(topic: Topic) -> Button:
    return Button(f"{topic.icon} {topic.name}", "help", topic.name.lower())


WELCOME = Reply(
    paragraphs("Hello, I am FRIDAY. I run this machine for you.", _WAYS_IN, "Try /health, or see /help."),
    buttons=in_rows([*(_button(topic) for topic in TOPICS if topic.is_in_welcome), _ALL_TOPICS], 2),
)
OVERVIEW = Reply(
    paragraphs(
        _WAYS_IN,
        "/jobs shows what is running, /cancel stops it, and /status is my own health.",
        ("Pick a topic, or send one like ", code("/help shell"), "."),
    ),
    buttons=in_rows([_button(topic) for topic in TOPICS], 3),
)


def _usage(tool: Tool) -> Body:
    return (f"/{tool.command} — {tool.summary}",)


def _examples(tools: list[Tool]) -> Body:
    # What has no slash command can be found in no other way.
    with_examples = sorted((tool for tool in tools if tool.example), key=lambda tool: bool(tool.command))
    rows = [italic(f"“{tool.example}”") for tool in with_examples[:MOST_EXAMPLES]]
    return lines("In plain words:", *rows) if rows else ()


def _page(catalogue: Catalogue, topic: Topic) -> Reply:
    tools = [tool for tool in catalogue if tool.group == topic.name and tool.in_help]
    commands = lines(*(_usage(tool) for tool in tools if tool.command))
    body = paragraphs(lines(bold(f"{topic.icon} {topic.name}"), topic.about), commands, _examples(tools))
    return Reply(body, buttons=((_ALL_TOPICS,),))


def help_on(catalogue: Catalogue, asked: str) -> Reply:
    """`asked` is a topic or a command, or empty."""
    word = asked.lower().strip("?. ")
    word = _COMMANDS_FOR.get(word, word)
    if not word:
        return OVERVIEW
    topics = {name: topic for topic in TOPICS for name in (topic.name.lower(), *topic.also)}
    if word not in topics and (tool := catalogue.by_command.get(word.removeprefix("/"))):
        buttons = tuple((_button(topic),) for topic in TOPICS if topic.name == tool.group)
        return Reply(paragraphs(_usage(tool), _examples([tool])), buttons=buttons)
    if near := near_matches(word, topics, 0.75):
        return _page(catalogue, topics[near[0]])
    known = ", ".join(topic.name.lower() for topic in TOPICS)
    return replace(fail(f"I have no such topic. There are: {known}."), buttons=OVERVIEW.buttons)


def small_talk(text: str) -> Body:
    """For when there is no model to be polite."""
    said = " ".join(re.sub(r"\W+|\bfriday\b", " ", text[:100].lower()).split())
    return next(((answer,) for words, answer in _SMALL_TALK.items() if re.fullmatch(words, said or text.strip())), ())


def not_understood(catalogue: Catalogue, left_out: tuple[str, ...], *, has_buttons: bool) -> Body:
    if has_buttons:
        unused = f"\n⚠️ It leaves out “{' '.join(left_out)}”." if left_out else ""
        return (f"I did not understand that for sure. Did you mean this?{unused}",)
    return lines(
        "I did not understand that. Try one of these:",
        *(f"• {tool.example}" + (f"  /{tool.slash}" if tool.slash else "") for tool in catalogue if tool.first_step),
        "",
        ("/help lists more. For anything else I need a model: run ", code("friday init"), " to add one."),
    )
