"""Decoding any audio to 16 kHz mono, and cutting it at pauses, a little at a time."""

from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps

from actors.stt import LONGEST_SECONDS

RATE = 16_000
# Whisper could hear 30 s at a time, but the cost of that grows faster than its length.
LONGEST_PIECE = 14 * RATE
_VOICE = VadOptions(min_speech_duration_ms=100, min_silence_duration_ms=150, speech_pad_ms=200)
# A longer silence is cut out, since Whisper fills it with invented words.
_LONGEST_PAUSE = 2 * RATE

Samples = Any


class Undecodable(Exception):
    pass


class TooLong(Exception):
    pass


def decode(path: str) -> Iterator[Samples]:
    resampler, total = av.AudioResampler("flt", "mono", RATE, frame_size=RATE), 0
    try:
        # An open file, and no other protocol, so that a playlist cannot name files or addresses to read.
        with (
            open(path, "rb") as file,
            av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore") as container,
        ):
            if (container.duration or 0) / av.time_base > LONGEST_SECONDS + 1:
                raise TooLong
            for frame in container.decode(audio=0):
                frame.pts = None
                for resampled in resampler.resample(frame):
                    total += resampled.samples
                    yield resampled.to_ndarray()[0]
                if total > (LONGEST_SECONDS + 1) * RATE:
                    raise TooLong
            yield from (resampled.to_ndarray()[0] for resampled in resampler.resample(None))
    except (av.FFmpegError, IndexError, ValueError):
        raise Undecodable from None


def _speech_in(window: Samples, *, last: bool) -> tuple[Samples, int]:
    """The speech, and how much of the window that has used up."""
    spans = [(span["start"], span["end"]) for span in get_speech_timestamps(window, _VOICE)]
    used = len(window)
    if not last and spans and spans[-1][1] > used - RATE // 10:
        # Still speaking: stop at the last pause, or failing that at the quietest moment near the end.
        if spans[-1][0] > used // 2:
            used = spans.pop()[0]
        else:
            loudness = np.abs(window[-4 * RATE :]).reshape(-1, RATE // 10).mean(axis=1)
            used += (int(loudness.argmin()) - len(loudness)) * RATE // 10 + RATE // 20
            spans[-1] = (spans[-1][0], used)
    starts = [start for start, _ in spans[1:]] + [used]
    kept = [
        window[start : following if following - end < _LONGEST_PAUSE else end]
        for (start, end), following in zip(spans, starts, strict=False)
    ]
    return np.concatenate([window[:0], *kept]), used


def pieces(path: str) -> Iterator[tuple[Samples, float]]:
    """Stretches of speech, perhaps empty, each with how many seconds of the audio it reaches."""
    waiting, reached = np.zeros(0, np.float32), 0
    for block in decode(path):
        waiting = np.concatenate([waiting, block])
        if len(waiting) > LONGEST_PIECE:
            speech, used = _speech_in(waiting[:LONGEST_PIECE], last=False)
            waiting, reached = waiting[used:], reached + used
            yield speech, reached / RATE
    if len(waiting):
        yield _speech_in(waiting, last=True)[0], (reached + len(waiting)) / RATE
