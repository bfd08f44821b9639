"""Pictures for a model. The documents actor scales them, and reads their text for a model that cannot see."""

from dataclasses import dataclass, field

from actors.common.runtime.task import Task
from actors.common.toolkit.refusal import Refusal
from actors.messages import RAG, PictureText, ScalePicture, Source

MOST_PICTURES = 10
# About what one takes of a model's room, in bytes of text.
PICTURE_BYTES = 4000


@dataclass
class Picture:
    name: str
    # A JPEG in base 64.
    content: str = field(repr=False)
    source: Source
    _text: str | None = None

    @classmethod
    def at(cls, task: Task, path: str, name: str, source: Source) -> "Picture":
        return cls(name, task.request(RAG, ScalePicture(path, name)), source)

    def text(self, task: Task, model: str) -> str:
        if self._text is None:
            try:
                self._text = task.request(RAG, PictureText(self.content))
            except Refusal as refusal:
                raise Refusal(f"{model} cannot see pictures; /model chooses another. {refusal}") from None
        return self._text
