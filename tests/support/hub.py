"""Real models, downloaded once. FRIDAY is given the folder, or a loopback hub that serves it."""

import functools
import hashlib
import zlib
from pathlib import Path

from filelock import FileLock
from huggingface_hub import hf_hub_download

from actors.common.runtime.models import EMBEDDING_FILES, revision_of
from actors.stt import convert
from actors.stt.actor import WHISPER_FILES
from tests.support.loopback import Loopback


@functools.cache
def snapshot(repository, *files):
    paths = [Path(hf_hub_download(repository, file, revision=revision_of(repository))) for file in files]
    return paths[0].parents[files[0].count("/")]


def minilm():
    return snapshot("Xenova/all-MiniLM-L6-v2", *EMBEDDING_FILES)


class Hub(Loopback):
    """Serves one commit of one repository. `cut_at` ends downloads early, and `damaged` changes what they send."""

    def __init__(self, repository, folder, files):
        self.commit = revision_of(repository) if revision_of(repository) != "main" else "c" * 40
        self.files = {
            f"/{repository}/resolve/{revision}/{file}": folder / file
            for file in files
            for revision in (revision_of(repository), self.commit)
        }
        self.cut_at, self.damaged, self.downloads = None, False, []
        super().__init__()

    def serve(self, request):
        assert "authorization" not in request.headers
        if request.route not in self.files:
            return request.answer(b"not found", 404)
        content = self.files[request.route].read_bytes()
        small = hashlib.sha1(b"blob %d\0" % len(content) + content)
        checksum = (hashlib.sha256(content) if len(content) > 1 << 20 else small).hexdigest()
        headers = {"ETag": f'"{checksum}"', "X-Repo-Commit": self.commit}
        if request.command == "HEAD":
            return request.answer(content, headers=headers)
        start = int(request.headers.get("range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        self.downloads.append((request.route.rpartition("/")[2], start))
        if self.damaged:
            content = content[:-1] + b"?"
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        if self.cut_at and self.cut_at < len(content):
            request.answer(content[start : self.cut_at], headers=headers | {"Content-Length": len(content) - start})
            return self.until(lambda: self.closed or not self.cut_at, 100) and request.reset()
        return request.answer(content[start:], 206 if start else 200, headers)


def whisper(name="base.en"):
    return snapshot(f"openai/whisper-{name}", *WHISPER_FILES)


@functools.cache
def converted_whisper(name="base.en"):
    """Converting takes seconds, so it is done once and kept beside the download."""
    target = whisper(name).parents[1] / f"converted-{zlib.crc32(Path(convert.__file__).read_bytes()):x}"
    with FileLock(f"{target}.lock"):
        if not target.exists():
            convert.convert(whisper(name), target)
    return target


def piper_voice():
    file = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return snapshot("rhasspy/piper-voices", file, f"{file}.json") / file


def smollm():
    """A real model, small enough for a test of the protocol."""
    return next(Path("/var/tmp/friday-llama").rglob("SmolLM2*.gguf"))
