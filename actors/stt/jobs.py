"""The speech work that runs in a worker process."""

import functools
import itertools
from pathlib import Path
from typing import Any

import av

from actors.stt import audio
from actors.stt.convert import convert
from actors.stt.engines import ENGINES, Engine
from supervisors.job import Job

# Decoding is bound by memory, not arithmetic, so a few pieces together cost little more than one.
BATCH = 8


@functools.lru_cache(1)
def _engine(name: str, folder: str) -> Engine:
    return ENGINES[name](folder)


@functools.lru_cache(1)
def _voice(path: str) -> Any:
    from piper import PiperVoice

    return PiperVoice.load(path)


class Speech(Job):
    def warm(self, engine: str, folder: str) -> None:
        _engine(engine, folder)

    def convert(self, source: str, target: str) -> None:
        if not Path(target).exists():
            convert(Path(source), Path(target))

    def transcribe(self, path: str, engine: str, folder: str, language: str) -> dict[str, Any]:
        heard, pieces = [], audio.pieces(path)
        while batch := list(itertools.islice(pieces, BATCH)):
            if speech := [samples for samples, _ in batch if len(samples)]:
                heard += [
                    piece
                    for piece in _engine(engine, folder).hear(speech, language)
                    if any(map(str.isalnum, piece.text))
                ]
            self.progress(batch[-1][1])
        return {"text": " ".join(piece.text for piece in heard), "sure": all(piece.sure for piece in heard)}

    def speak(self, text: str, voice: str, path: str) -> None:
        with open(path, "wb") as file, av.open(file, "w", "ogg") as container:
            stream = container.add_stream("libopus", 48_000, layout="mono", bit_rate=32_000)
            for chunk in _voice(voice).synthesize(text):
                frame = av.AudioFrame.from_ndarray(chunk.audio_int16_array[None], "s16", "mono")
                frame.sample_rate = chunk.sample_rate
                container.mux(stream.encode(frame))
                self.progress(0)
            container.mux(stream.encode(None))
