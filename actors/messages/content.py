"""What a message in a chat is made of."""

from supervisors.record import record


@record
class Span:
    """Literal text under formatting tags, outermost first. A tag is its HTML name and a link or language."""

    text: str
    tags: tuple[tuple[str, str], ...] = ()
    # The text is not literal after all, but still to be parsed.
    is_markdown: bool = False
    vouched_links: tuple[str, ...] = ()


def markdown(text: str, vouched_links: tuple[str, ...] = ()) -> Span:
    """A model's writing. Each link shows its address, unless that is among those that the owner or a search gave."""
    return Span(text, is_markdown=True, vouched_links=vouched_links)


# A plain string is literal text: only what is wrapped by `markdown` is ever parsed.
Body = tuple[str | Span, ...]


@record
class Button:
    """A press calls the tool with `choice`. Together they must fit Telegram's 64 bytes."""

    label: str
    tool: str
    choice: str
    # Stands for the host that the tool is to act on, if not this machine.
    host_tag: str = ""

    @property
    def data(self) -> str:
        return f"{self.tool}@{self.host_tag}:{self.choice}" if self.host_tag else f"{self.tool}:{self.choice}"


Keyboard = tuple[tuple[Button, ...], ...]


@record
class Attachment:
    """A file to send. One in the spool folder is removed once it is delivered."""

    path: str
    name: str
    photo: bool = False
    voice: bool = False


@record
class Bookmark:
    """How far a command's log has been passed on. The notifier stores it along with the message that it came with."""

    command: str
    # None once the command has ended.
    number: int | None
