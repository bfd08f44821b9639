"""What one part of FRIDAY asks of another, for a call that the gate has passed already."""

from dataclasses import field
from typing import Generic, TypeVar

from actors.messages.calls import Call, Reply
from actors.messages.chat import Upload
from supervisors.record import record

T = TypeVar("T")

# Pairs of a text and its label.
Passages = tuple[tuple[str, str], ...]
Served = str | int | bool | Passages | tuple[str, ...] | None


@record
class Request(Generic[T]):
    """`T` is the type of the answer. The call is filled in on sending, with an id of the request's own."""

    on_behalf_of: Call | None = field(default=None, kw_only=True)


@record
class Answered:
    id: str
    value: Served = field(default=None, repr=False)
    failure: Reply | None = None


@record
class Download(Request[str]):
    """Gives the path of a file in the spool, which the asker removes."""

    upload: Upload


@record
class ModelRoom(Request[int]):
    """How many bytes the model can be given at once."""


@record
class Compose(Request[str]):
    """Have the model write from given text, with no tools."""

    instruction: str
    material: str = field(repr=False)
    stream: bool = False


@record
class RankPassages(Request[Passages]):
    """The best passages of some texts, which are given label first. With none, it only starts the worker."""

    question: str = ""
    sources: Passages = field(default=(), repr=False)
    whole: bool = False
    room: int = 700


@record
class FindInDocuments(Request[Passages]):
    """A paragraph with the text from each file that has one, and an empty one for each that was not read."""

    text: str
    paths: tuple[str, ...]
    seconds: float


@record
class ScalePicture(Request[str]):
    """Gives a small JPEG without metadata, in base 64."""

    path: str
    name: str


@record
class PictureText(Request[str]):
    """The text in a picture that ScalePicture gave."""

    content: str = field(repr=False)


@record
class RankTools(Request[tuple[str, ...]]):
    """The names of the tools that a request seems to be about."""

    text: str = field(repr=False)


@record
class OfferServersTools(Request[None]):
    """Have the tools of the owner's MCP servers put in the catalogue."""


@record
class ListServersTools(Request[None]):
    """Connect to one MCP server, and keep its definitions."""


@record
class CanSchedule(Request[bool]):
    """Whether a trigger could carry out a request."""

    text: str
