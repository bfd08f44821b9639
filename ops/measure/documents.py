"""Documents: speed beside markitdown, and how often the answer is found."""

import contextlib
import csv
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil
import pypdfium2

from actors.common.text.formatting import cited, plain
from actors.rag import index, vectors
from actors.rag.jobs import SHORT_ANSWER
from actors.rag.ranking import Question
from ops.measure.phrases import samples
from ops.measure.tools import median_ms, peer_python, reply_seconds, report, running
from tests.support import statements
from tests.support.asking import Shelf
from tests.support.hub import minilm
from tests.support.process import eventually

REFERENCE = Path("/usr/share/debian-reference/debian-reference.en.pdf")
PANDAS = "import sys, pandas; rows = pandas.read_csv(sys.argv[1]); print(rows[rows.Region == 'North'].Amount.sum())"


def rows_of(path):
    with open(path, newline="") as file:
        return [row for row in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if not row[0].startswith("#")]


def indexed(folder, name, content, embed):
    (home := Path(tempfile.mkdtemp(dir=folder)) / "d").mkdir()
    (home / "source").write_bytes(content)
    index.build(home, name, lambda _: None)
    document = index.Document.open(home, name, print)
    if embed:
        vectors.add_to(document, str(minilm()), lambda _: None)
    return document


def accuracy(document, pairs, model):
    top = short = longest = 0
    for text, answer in pairs:
        question = Question(text, [document])
        hits = question.rank(model)
        top += any(answer.lower() in hit.passage.text.lower() for hit in hits[:3])
        reply = plain(cited(question.quote(hits[:3], SHORT_ANSWER))) if question.is_answered_by(hits) else ""
        short, longest = short + (answer.lower() in reply.lower()), max(longest, len(reply))
    return 100 * top / len(pairs), 100 * short / len(pairs), longest


def quality(folder, scratch):
    for language in ("en", "de", "ru", "zh"):
        content, pairs = (folder / f"qa/{language}.txt").read_bytes(), rows_of(folder / f"qa/{language}.tsv")[1:]
        document = indexed(scratch, f"{language}.txt", content, language == "en")
        for model in (None, str(minilm()))[: 1 + (language == "en")]:
            top, short, longest = accuracy(document, pairs, model)
            label = f"XQuAD {language}, {'with vectors' if model else 'keywords'}"
            report(f"{label}: in the top 3", top, "%", f"goal {97 if language == 'en' else 93}")
            report(
                f"{label}: in the short reply (longest {longest})", short, "%", "goal 85" if language == "en" else ""
            )
    # Questions about the second half of the text, asked of the first.
    text = (folder / "qa/en.txt").read_text()
    half, pairs = text[: len(text) // 2], rows_of(folder / "qa/en.tsv")[1:]
    document = indexed(scratch, "half.txt", half.encode(), True)
    absent = [Question(q, [document]) for q, _ in pairs[len(pairs) * 2 // 3 :]]
    for model in (None, str(minilm())):
        refused = sum(not question.is_answered_by(question.rank(model)) for question in absent)
        report(
            f"unanswerable questions refused, {'with vectors' if model else 'keywords'}",
            100 * refused / len(absent),
            "%",
        )


def sample_files(folder):
    with running() as (_, telegram):
        right, rows = 0, rows_of(folder / "documents/questions.tsv")[1:]
        for name, question, answer, *_ in rows:
            telegram.ask("/new", "afresh")
            sent = telegram.upload(name, (folder / "documents" / name).read_bytes(), question)
            reply = telegram.until(
                lambda: next((m for m in telegram.sent() if m.id > sent.id and m.text[0] in "📄⚠"), None), 90
            ).text
            good = "protected by a password" in reply if "password" in name else answer.lower() in reply.lower()
            right += good
            if not good or os.environ.get("SHOW_MISSES"):
                print(f"    {'ok' if good else 'MISSED'} {question}\n{reply}")
        report("sample documents answered or rightly refused", right, "", f"of {len(rows)}")


def end_worker(friday):
    if pid := friday.status()["rag"]["pid"]:
        psutil.Process(pid).kill()
        eventually(lambda: not friday.status()["rag"]["pid"])


def peak_of_worker(friday):
    status = Path(f"/proc/{friday.status()['rag']['pid']}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def upload(friday, telegram, name, content, question):
    """Seconds to the first answer, and the worker's peak memory."""
    telegram.ask("/docs forget all", "")
    end_worker(friday)
    sent = telegram.upload(name, content, question)
    return telegram.expect("📄", sent, timeout=600).at - sent.at, peak_of_worker(friday)


def from_terminal(friday, telegram, name, content, question):
    """The same, but the memory is that of the worker and its helpers together, with shared pages counted once."""
    end_worker(friday)
    (path := friday.home / name).write_bytes(content)
    peak, start = 0, time.perf_counter()
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(friday.cli, "chat", "--file", path, question)
        while not wait([done], 0.5).done:
            with contextlib.suppress(psutil.Error):
                workers = psutil.Process(friday.process.pid).children(recursive=True)
                peak = max(peak, sum(each.memory_full_info().pss for each in workers) / 2**20)
    assert "📄" in done.result().stdout
    return time.perf_counter() - start, max(peak, peak_of_worker(friday))


def generated(scratch):
    """Other seeds than those that the tests use."""
    (folder := scratch / "generated").mkdir()
    outcomes, _ = statements.trial(Shelf(folder), range(5000, 5100))
    report("of 1,000 questions on generated statements: wrong", outcomes["wrong"], "", "goal 0")
    report("  answered rightly", outcomes["right"], "", "goal 900")


def speed(scratch):
    pairs = rows_of(Path(__file__).with_name("reference_questions.tsv"))
    document = indexed(scratch, "reference.pdf", REFERENCE.read_bytes(), True)
    for model in (None, str(minilm())):
        report(
            f"{len(pairs)} casual questions, {'with vectors' if model else 'keywords'}: top 3",
            accuracy(document, pairs, model)[0],
            "%",
        )
    python, start = peer_python("markitdown[pdf]"), time.perf_counter()
    subprocess.run(
        [python, "-m", "markitdown", REFERENCE], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
    )
    peer = time.perf_counter() - start
    report("markitdown extracts the Debian Reference", peer, "s")
    with running(embedding_model="off") as (friday, telegram):
        runs = sorted(upload(friday, telegram, "reference.pdf", REFERENCE.read_bytes(), text) for text, _ in pairs[:7])
        report(
            "upload to first cited answer",
            runs[3][0],
            "s",
            f"{peer / runs[3][0]:.1f}x faster; goal 20x; {runs[3][1]:.0f} MB",
        )
        tenfold, book = pypdfium2.PdfDocument.new(), pypdfium2.PdfDocument(REFERENCE)
        for _ in range(10):
            # Without its cover, which would start OCR.
            tenfold.import_pages(book, list(range(1, len(book))))
        tenfold.save(scratch / "tenfold.pdf")
        seconds, peak = from_terminal(
            friday, telegram, "tenfold.pdf", (scratch / "tenfold.pdf").read_bytes(), pairs[0][0]
        )
        report("ten times the pages (friday chat --file)", seconds, "s", f"{peak:.0f} MB")
        pandas = peer_python("pandas")
        for rows in (20_000, 200_000, 2_000_000):
            pick = random.Random(rows)
            lines = (
                f"{n},Customer {pick.randrange(rows)},{pick.choice(['North', 'South', 'East', 'West'])},"
                f"2026-{n % 12 + 1:02}-01,{pick.random() * 900:.2f}"
                for n in range(rows)
            )
            content = "\n".join(["Order,Customer,Region,Date,Amount", *lines]).encode()
            (path := scratch / "orders.csv").write_bytes(content)
            start = time.perf_counter()
            subprocess.run([pandas, "-c", PANDAS, path], stdout=subprocess.DEVNULL, check=True)
            baseline = f"pandas {time.perf_counter() - start:.2f} s"
            # Telegram's own server gives a bot no file this large.
            send = from_terminal if rows > 200_000 else upload
            seconds, peak = send(friday, telegram, path.name, content, "total amount in the North")
            report(f"{rows:,} rows of CSV to a total", seconds, "s", f"{peak:.0f} MB; {baseline}")
            if rows > 200_000:
                break
            report(
                "  a later total",
                median_ms(lambda: reply_seconds(telegram, "average amount in the South", "Average"), 3),
                "ms",
            )
    later_questions(pairs)


def later_questions(pairs):
    with running(embedding_model=minilm(), worker_idle_seconds=3) as (friday, telegram):
        upload(friday, telegram, "reference.pdf", REFERENCE.read_bytes(), pairs[0][0])
        eventually(lambda: list(friday.data.glob("documents/*/vectors.npy")), 300)
        eventually(lambda: not friday.status()["rag"]["pid"])
        report("a question after idle", 1000 * reply_seconds(telegram, pairs[0][0], "reference.pdf"), "ms", "goal 1500")
        # Some would reach a tool of the machine's instead.
        routes = friday.cli("route", input="\n".join(text for text, _ in pairs)).stdout.splitlines()
        pairs = [pair for pair, route in zip(pairs, routes, strict=True) if not json.loads(route)["tool"]]
        for label, goal in (("first asked", "goal 1500 on a table's first use"), ("asked again", "goal 100")):
            times = sorted(1000 * reply_seconds(telegram, text, "reference.pdf") for text, _ in pairs)
            report(f"later questions, {label}", times[len(times) // 2], "ms", f"slowest {times[-1]:.0f}; {goal}")


def run():
    scratch = Path(tempfile.mkdtemp())
    try:
        if folder := samples():
            quality(folder, scratch)
            sample_files(folder)
        generated(scratch)
        speed(scratch) if REFERENCE.exists() else print("  (install debian-reference-en to measure speed)")
    finally:
        shutil.rmtree(scratch)
