"""Voice notes made on the spot."""

import functools
import io
import subprocess

import av
import numpy as np
from faster_whisper import decode_audio

from tests.support.hub import piper_voice


def ogg(samples):
    with av.open(file := io.BytesIO(), "w", "ogg") as container:
        stream = container.add_stream("libopus", 48_000, layout="mono", bit_rate=32_000)
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
        frame.sample_rate = 16_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


@functools.cache
def _voice():
    from piper import PiperVoice

    return PiperVoice.load(piper_voice())


@functools.cache
def spoken(text):
    from piper import SynthesisConfig

    # Without noise the same text always sounds the same.
    chunks = list(_voice().synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0, length_scale=1.1)))
    samples = np.concatenate([part for chunk in chunks for part in (chunk.audio_float_array, np.zeros(9000))])
    return np.interp(np.arange(0, len(samples), chunks[0].sample_rate / 16_000), np.arange(len(samples)), samples)


def spoken_in(language, text):
    wave = subprocess.run(["espeak-ng", "-v", language, "-s", "140", "--stdout", text], capture_output=True, check=True)
    return decode_audio(io.BytesIO(wave.stdout))
