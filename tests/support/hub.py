"""Real models, downloaded once into the hub's own cache. FRIDAY is given the folder, or a loopback hub that serves it."""

import functools
import zlib
from pathlib import Path

from filelock import FileLock
from huggingface_hub import hf_hub_download

from actors.rag.embedding import FILES
from actors.stt import convert
from actors.stt.actor import WHISPER_FILES


@functools.cache
def snapshot(repository, *files):
    paths = [Path(hf_hub_download(repository, file)) for file in files]
    return paths[0].parents[files[0].count("/")]


def minilm():
    return snapshot("Xenova/all-MiniLM-L6-v2", *FILES)


def hub_pages(repository, folder, files):
    return {f"/{repository}/resolve/main/{file}": (folder / file).read_bytes() for file in files}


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
