"""Taking a document in, from the chat or from a machine's disk."""

import contextlib
import hashlib
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from actors.common.machine.portable import reading
from actors.common.runtime.spool import spool_path
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, clip, lines, visible
from actors.common.text.quantities import size
from actors.common.toolkit.refusal import Refusal
from actors.messages import Body, FindInDocuments, Passages, Upload
from actors.rag.folder import SOURCE_FILE, Named
from actors.rag.limits import LARGEST_FILE, LARGEST_SKIMMED, SHORT_DOCUMENT
from actors.rag.shelf import Shelf
from actors.rag.workers import PARSED_AT_ONCE, Workers

_BLOCK = 1 << 20
_MOST_WARNINGS = 12

Opener = Callable[[], contextlib.AbstractContextManager[BinaryIO]]


class Taken(NamedTuple):
    said: Body
    # None if it could not be read.
    named: Named | None = None
    # Its first answer should wait for the model that makes vectors.
    needs_vectors: bool = False


def _copy(task: Task, source: BinaryIO, target: BinaryIO, largest: int) -> str:
    """Returns its digest."""
    digest = hashlib.sha256()
    while block := source.read(_BLOCK):
        task.check()
        digest.update(block)
        if target.write(block) and target.tell() > largest:
            raise Refusal(f"It has grown beyond my limit of {size(largest)}.")
    return digest.hexdigest()


class Intake:
    def __init__(self, shelf: Shelf, workers: Workers) -> None:
        self._shelf, self._workers = shelf, workers
        self._parsing = threading.Semaphore(PARSED_AT_ONCE)

    def from_chat(self, task: Task, upload: Upload) -> Taken:
        @contextlib.contextmanager
        def opened() -> Iterator[BinaryIO]:
            with task.downloaded(upload) as path, path.open("rb") as file:
                yield file

        # Photos all come under one name.
        return self._take(task, upload.name, upload.size, opened, replaces_namesakes=upload.kind == "document")

    def from_disk(self, task: Task, path: str) -> Taken:
        found = task.machine.do(reading.find, path)
        if found.is_folder:
            raise Refusal(f"{found.path} is a folder. Name a file in it.")
        # Once it is here, any question might take it to the model.
        if task.machine.do(reading.credentials_in, [found.path]):
            raise Refusal(f"{found.path} holds credentials, so I will not keep it among your documents.")
        name = os.path.basename(found.path)
        return self._take(task, name, found.size, lambda: task.machine.open(found.path), replaces_namesakes=True)

    def _take(self, task: Task, name: str, length: int, opened: Opener, *, replaces_namesakes: bool) -> Taken:
        name, chat = clip(visible(" ".join(name.split())), 200), task.call.chat
        if length > LARGEST_FILE:
            return Taken((f"⚠️ {name} is {size(length)}, and my limit is {size(LARGEST_FILE)}.",))
        folder, is_kept, began = self._shelf.new_folder(chat), False, time.time()
        try:
            (folder / SOURCE_FILE).touch(0o600)
            with opened() as source, (folder / SOURCE_FILE).open("wb") as target:
                digest = _copy(task, source, target, LARGEST_FILE)
            with self._parsing:
                facts = self._workers.work(task, "add", name, folder=str(folder), name=name)
            self._shelf.add(chat, folder, name, facts["extent"], digest, wants_vectors=facts["wants_vectors"])
            is_kept = True
        except Refusal as refusal:
            return Taken((f"⚠️ {refusal}",))
        finally:
            if not is_kept:
                shutil.rmtree(folder, ignore_errors=True)
        warnings = facts["warnings"]
        if (more := len(warnings) - _MOST_WARNINGS) > 0:
            warnings[_MOST_WARNINGS:] = [f"… and {more} more like these."]
        if replaces_namesakes and self._shelf.set_aside_namesakes(chat, name, digest, began):
            warnings.append("I set the earlier file of that name aside; /docs brings it back.")
        said = lines(("📄 ", bold(name), f" · {facts['extent']}"), *(f"⚠️ {warning}" for warning in warnings))
        return Taken(said, (str(folder), name), facts["wants_vectors"] and facts["passages"] <= SHORT_DOCUMENT)

    def find(self, task: Task, request: FindInDocuments) -> Passages:
        found, deadline = [], time.monotonic() + request.seconds
        for path in request.paths:
            copy = spool_path(task.settings)
            try:
                if time.monotonic() > deadline:
                    raise Refusal("There was no time.")
                with task.machine.open(path) as source, copy.open("wb") as target:
                    _copy(task, source, target, LARGEST_SKIMMED)
                name = os.path.basename(path)
                if paragraph := self._workers.work(task, "skim", name, path=str(copy), name=name, text=request.text):
                    found.append((paragraph, path))
            except (Refusal, OSError):
                found.append(("", path))
            finally:
                copy.unlink()
        return tuple(found)
