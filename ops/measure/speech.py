"""Voice notes through Telegram, beside faster-whisper with the same model at its defaults: interleaved and warm."""

import io
import re
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel, decode_audio

from actors.common.text.numbers import with_digits
from ops.measure.documents import rows_of
from ops.measure.phrases import samples
from ops.measure.tools import report, running
from tests.support.audio import ogg
from tests.support.hub import converted_whisper
from tests.support.process import eventually

# The speakers that the windows and the length of pieces were chosen on.
TUNED_ON = ("1688", "1998")


def words(text):
    text = with_digits(text.lower().replace("%", " percent").replace("-", " ")).replace("mister", "mr")
    return re.sub(r"[^\w\s']", "", text).split()


def errors(said, heard):
    row = list(range(len(heard) + 1))
    for at, word in enumerate(said, 1):
        above, row = row, [at]
        for column, other in enumerate(heard, 1):
            row.append(min(above[column] + 1, row[-1] + 1, above[column - 1] + (word != other)))
    return row[-1]


def compare(clips, engines):
    """For each engine, its seconds on each clip and its word error rate."""
    seconds, wrong = {name: [] for name in engines}, dict.fromkeys(engines, 0)
    for path, text in clips:
        for name, engine in engines.items():
            start = time.perf_counter()
            heard = engine(path)
            seconds[name].append(time.perf_counter() - start)
            wrong[name] += errors(words(text), words(heard))
    total = sum(len(words(text)) for _, text in clips)
    return seconds, {name: 100 * wrong[name] / total for name in engines}


def joined(clips, folder):
    """Notes of about a minute, each of one speaker's clips and then the next's."""
    notes, audio, said = [], [], []
    for path, text in clips:
        audio, said = [*audio, decode_audio(str(path))], [*said, text]
        if sum(map(len, audio)) > 56 * 16000:
            (long := Path(folder) / path.name).write_bytes(ogg(np.concatenate(audio)))
            notes.append((long, " ".join(said)))
            audio, said = [], []
    return notes


def measure(name, sets, goals):
    peer = WhisperModel(str(converted_whisper(name)), compute_type="int8")
    with running(speech_model=converted_whisper(name), embedding_model="off") as (_, telegram):

        def ours(path):
            # As an audio file, which is transcribed and not obeyed.
            sent = telegram.upload("note.ogg", path.read_bytes(), field="audio")
            reply = telegram.expect(re.compile(r"🎤 (?!\d+ (?:s|min)\b[\w ]*$)|no speech"), sent)
            return reply.text.partition("\n\nI am not sure")[0]

        def theirs(path):
            return "".join(segment.text for segment in peer.transcribe(io.BytesIO(path.read_bytes()))[0])

        engines = {"peer": theirs, "ours": ours}
        compare(sets["commands"][:1], engines)
        for label, clips in sets.items():
            seconds, rates = compare(clips, engines)
            ratio = statistics.median(peers / own for peers, own in zip(seconds["peer"], seconds["ours"], strict=True))
            took = statistics.median(seconds["ours"])
            report(f"{name}, {len(clips)} {label}: {took:.2f} s", ratio, "x", goals.get(label, ""))
            report("  word errors", rates["ours"], "%", f"faster-whisper {rates['peer']:.1f}")


def run():
    if not (folder := samples()):
        return
    commands, read = (
        [
            (folder / "voice" / name / file, text)
            for file, text, *_ in rows_of(folder / "voice" / name / "transcripts.tsv")[1:]
        ]
        for name in ("commands", "read-speech")
    )
    unheard = [clip for clip in read if not clip[0].name.startswith(TUNED_ON)]
    with tempfile.TemporaryDirectory() as scratch:
        sets = {"commands": commands, "read clips": unheard, "60 s notes": joined(unheard, scratch)}
        measure("base.en", sets, {"commands": "goal 5", "read clips": "goal 5", "60 s notes": "goal 4"})
        measure("base", {"commands": commands}, {})
    with running(speech_model=converted_whisper(), worker_idle_seconds=1) as (friday, telegram):
        firsts = []
        for _ in range(5):
            sent = telegram.upload(None, commands[0][0].read_bytes(), field="voice")
            firsts.append(telegram.expect("🎤", sent).at - sent.at)
            eventually(lambda: not friday.status()["stt"]["pid"])
        report("first note after idle", statistics.median(firsts), "s", "goal 2")
