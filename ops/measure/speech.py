"""Speech beside faster-whisper `base` int8 at its defaults: interleaved, warm, from OGG bytes to text."""

import functools
import io
import re
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel, decode_audio

from actors.common.text.numbers import with_digits
from actors.stt import jobs
from actors.stt.jobs import Speech
from ops.measure.documents import rows_of
from ops.measure.phrases import samples
from ops.measure.tools import report, running
from tests.support.audio import ogg
from tests.support.hub import converted_whisper
from tests.support.process import eventually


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


def run():
    if not (folder := samples()):
        return

    # Both models stay loaded.
    jobs._engine = functools.cache(jobs._engine.__wrapped__)
    job, baseline, unsure = (
        Speech.__new__(Speech),
        WhisperModel(str(converted_whisper("base")), compute_type="int8"),
        [],
    )
    job.progress = lambda _: None

    def ours(name):
        def hear(path):
            heard = job.transcribe(str(path), "whisper", str(converted_whisper(name)), "en")
            unsure.append(not heard["sure"])
            return heard["text"]

        return hear

    engines = {
        "baseline": lambda path: "".join(
            segment.text for segment in baseline.transcribe(io.BytesIO(path.read_bytes()))[0]
        ),
        "English": ours("base.en"),
        "multilingual": ours("base"),
    }
    sets = {
        name: [
            (folder / "voice" / name / file, text)
            for file, text, *_ in rows_of(folder / "voice" / name / "transcripts.tsv")[1:]
        ]
        for name in ("commands", "read-speech")
    }
    compare(sets["commands"][:1], engines)
    with tempfile.TemporaryDirectory() as scratch:
        sets["60 s"], audio, said = [], [], []
        for path, text in sets["read-speech"]:
            audio, said = [*audio, decode_audio(str(path))], [*said, text]
            if sum(map(len, audio)) > 56 * 16000:
                (long := Path(scratch) / path.name).write_bytes(ogg(np.concatenate(audio)))
                sets["60 s"].append((long, " ".join(said)))
                audio, said = [], []
        timed = []
        for name, clips in sets.items():
            seconds, rates = compare(clips, engines)
            print(f"  word errors, {name}: " + ", ".join(f"{engine} {rate:.1f}%" for engine, rate in rates.items()))
            timed += [
                (len(decode_audio(str(path))) / 16000, {e: seconds[e][at] for e in engines})
                for at, (path, _) in enumerate(clips)
            ]
    for label, low, high, goal in (("3 s", 2, 4, 4), ("10 s", 8, 13, 3), ("60 s", 50, 80, 3)):
        group = [times for length, times in timed if low <= length <= high]
        for engine in ("English", "multilingual"):
            ratio, own = (
                statistics.median(t["baseline"] / t[engine] for t in group),
                statistics.median(t[engine] for t in group),
            )
            report(
                f"{len(group)} notes of about {label}, {engine}: {own:.2f} s",
                ratio,
                "x",
                f"goal {goal if engine == 'English' else 2}",
            )
    report("transcripts held back as unsure", sum(unsure), "", f"of {len(unsure)}")
    with running(speech_model=converted_whisper(), worker_idle_seconds=1) as (friday, telegram):
        firsts = []
        for _ in range(5):
            sent = telegram.upload(None, sets["commands"][0][0].read_bytes(), field="voice")
            firsts.append(telegram.expect("🎤", sent).at - sent.at)
            eventually(lambda: not friday.status()["stt"]["pid"])
        report("first note after idle, through Telegram", statistics.median(firsts), "s", "goal 2")
