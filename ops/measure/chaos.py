"""Three chats under random kills, crashes and network faults; faults in one chat; a calm run that must not grow."""

import argparse
import contextlib
import os
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter

import psutil

from tests.support.hosts import Lab
from tests.support.process import Friday, eventually
from tests.support.telegram import OWNER, Refused, Telegram

CHATS = (OWNER, 77, 88)


class Storm:
    def __init__(self, friday, telegram, host, seed):
        self.friday, self.telegram, self.host = friday, telegram, host
        self.random, self.network = random.Random(seed), random.Random(seed + 1)
        self.outage_until = 0
        self.faults = Counter()
        self.sent = {}
        self.approved = set()

    def shown(self):
        return [message for chat in CHATS for message in self.telegram.sent(chat)]

    def meddle(self, method, fields):
        if time.monotonic() < self.outage_until:
            return "reset"
        if self.network.random() > 0.03:
            return None
        kind = self.network.choice(["429", "502", "reset", "lost"])
        self.faults[kind] += 1
        return {"429": Refused(429, "Too Many Requests", retry_after=0.2), "502": Refused(502, "Bad")}.get(kind, kind)

    def send(self, number):
        mark = f"t{number}x"
        run = f"echo {mark} >> ~/runs; echo {mark}"
        kinds = [
            f"!{run}",
            f"!{run}; sleep 0.05",
            f"!{run}; sleep 0.4",
            f"/run {run}",
            f"/{mark}",
            f"/remind in 1 second {mark}",
        ]
        text = self.random.choices(kinds, [45, 10, 2, 8, 20, 15])[0]
        if self.host and "echo" in text and self.random.random() < 0.4:
            text = f"/on {self.host.name} {text}"
        self.sent[mark] = self.telegram.say(text, chat=self.random.choice(CHATS))

    def approve(self):
        for message in self.shown():
            if "✅ Approve" in message.buttons and message.id not in self.approved:
                self.approved.add(message.id)
                # Twice, as an impatient thumb would.
                for _ in range(2):
                    self.telegram.press(message, data=message.buttons.get("✅ Approve", "gone"))

    def strike(self):
        kinds = {
            "kill": 3,
            "kill child": 2,
            "freeze child": 1,
            "crash": 4,
            "outage": 1,
            "kill keeper": 1,
            ("freeze keeper"): 0.5,
        }
        kinds |= {"cut link": 3, "kill keeper there": 1} if self.host else {}
        kind = self.random.choices(list(kinds), list(kinds.values()))[0]
        time.sleep(self.random.random() * 0.012)
        self.faults[kind] += 1
        if kind == "kill":
            self.friday.kill()
            self.friday.launch()
        elif kind == "outage":
            self.outage_until = time.monotonic() + self.random.random()
        elif kind == "crash":
            self.friday.inject_crash(self.random.choice(sorted(eventually(self.friday.status))))
        elif kind == "cut link":
            self.host.cable.cut()
        else:
            for victim in self.victims(kind):
                with contextlib.suppress(psutil.Error):
                    victim.send_signal(signal.SIGKILL if kind.startswith("kill") else signal.SIGSTOP)

    def victims(self, kind):
        """Children are shells, and also ssh unless they are to be frozen."""
        if kind.endswith("there"):
            return self.host.keepers()
        names = {"kill child": ("bash", "ssh"), "freeze child": ("bash",)}.get(kind, ("friday-keeper",))
        found = []
        for process in processes_of(self.friday):
            with contextlib.suppress(psutil.Error):
                found += [process] if set(names) & set(process.cmdline()) else []
        return found

    def answers(self):
        """How many final messages each turn got: its result, or a report that quotes it."""
        marks = {message.id: mark for mark, message in self.sent.items()}
        results, reports = Counter(), Counter()
        for message in self.shown():
            found = re.search(r"t\d+x", message.text)
            mark = marks.get(message.fields.get("reply_parameters", {}).get("message_id")) or (found and found[0])
            if re.search(r"Interrupted|part failed|Nothing was run", message.text):
                reports[mark] += 1
            elif re.search(r"\[exit \d+\]|no command|I will remind you", message.text):
                results[mark] += 1
        return results, reports

    def said_not_run(self):
        marks = {message.id: mark for mark, message in self.sent.items()}
        for message in self.shown():
            if "Nothing was run" in message.text:
                quoted = message.fields.get("reply_parameters", {}).get("message_id")
                yield from {marks.get(quoted), *re.findall(r"t\d+x", message.text)} - {None}

    def unanswered(self):
        results, reports = self.answers()
        return [mark for mark in self.sent if not results[mark] and not reports[mark]]

    def reminders(self, words):
        return Counter(re.findall(rf"{words} (t\d+x)", "\n".join(message.text for message in self.shown())))

    def lost_reminders(self):
        return self.reminders("remind you:").keys() - self.reminders("⏰").keys()

    def misdirected(self):
        marks = ((message, mark) for message in self.shown() for mark in re.findall(r"t\d+x", message.text))
        return {mark for message, mark in marks if message.chat != self.sent[mark].chat}

    def wait_for_answers(self, seconds):
        deadline = time.monotonic() + seconds
        while self.unanswered() and time.monotonic() < deadline:
            self.approve()
            with self.telegram.changed:
                self.telegram.changed.wait(0.05)


def processes_of(friday):
    mine = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("FRIDAY_HOME") == str(friday.data):
                mine.append(process)
    return mine


def leftovers(friday, host):
    return psutil.wait_procs(processes_of(friday) + (host.processes() if host else []), timeout=5)[1]


def start(folder, telegram, **settings):
    return Friday(folder, telegram).start(telegram_chat_id=",".join(map(str, CHATS)), **settings)


def storm(turns, seed):
    with tempfile.TemporaryDirectory() as folder, Telegram() as telegram, Lab() as lab:
        host = lab.add("vps") if os.geteuid() == 0 and os.path.exists("/usr/sbin/sshd") else None
        if not host:
            print("No second host, which needs root and sshd.")
        friday = start(folder, telegram, **lab.settings())
        try:
            run = Storm(friday, telegram, host, seed)
            telegram.meddle = run.meddle
            for number in range(turns):
                run.send(number)
                if run.random.random() < 0.08:
                    run.strike()
                if run.random.random() < 0.3:
                    run.wait_for_answers(3)
            telegram.meddle = lambda method, fields: None
            run.wait_for_answers(60)
            with telegram.changed:
                telegram.changed.wait_for(lambda: not run.lost_reminders(), 60)
            if host:
                # Only a host that is connected can be told to end its shells.
                telegram.ask("/on vps /disk", "free of")
            friday.cli("stop")
        finally:
            friday.close()
        records = [home / "runs" for home in (friday.home, *([host.home] if host else []))]
        runs = Counter(mark for record in records if record.exists() for mark in record.read_text().split())
        results, reports = run.answers()
        failures = {
            "commands run twice": sum(times > 1 for times in runs.values()),
            "messages neither answered nor reported": len(run.unanswered()),
            "commands that ran, though FRIDAY said that they had not": sum(
                bool(runs[mark]) for mark in run.said_not_run()
            ),
            "answers in the wrong chat": len(run.misdirected()),
            "reminders lost": len(run.lost_reminders()),
            "leftover processes": len(leftovers(friday, host)),
            "unplanned crashes": len(friday.unplanned_crashes()),
        }
        print(f"{turns} turns, seed {seed}; faults: {dict(sorted(run.faults.items()))}")
        print(f"  answered: {sum(bool(results[mark]) for mark in run.sent)}")
        print(f"  reported as interrupted: {sum(bool(reports[mark]) and not results[mark] for mark in run.sent)}")
        print(f"  replies repeated after a lost confirmation: {sum(results[mark] > 1 for mark in run.sent)}")
        rung = run.reminders("⏰")
        print(
            f"  reminders delivered: {len(rung)}, of them repeated likewise: "
            f"{sum(times > 1 for times in rung.values())}"
        )
        for name, number in failures.items():
            print(f"  {name}: {number}")
        for mark in run.unanswered()[:5]:
            near = [m for m in telegram.messages.values() if 0 <= m.id - run.sent[mark].id < 10]
            print(f"  around {mark}:", *(f"\n    {m.id} {m.text!r} {m.versions}" for m in near))
        print(*friday.unplanned_crashes()[:3], sep="\n", end="")
        return not any(failures.values())


def harm(friday, telegram, chat, kind):
    pid = int(re.search(r"pid(\d+)", telegram.ask("!mkdir -p $$; cd $$; echo pid$$", "[exit 0]", chat=chat).text)[1])
    if kind == "crash":
        friday.crash(f"shell/telegram:{chat}")
    elif kind in ("SIGKILL", "SIGSTOP"):
        os.kill(pid, signal.Signals[kind])
        telegram.ask("!true", re.compile(r"♻️|\[exit"), chat=chat)
    elif kind.startswith("/"):
        telegram.ask("!echo busy; sleep 100", "busy", chat=chat)
        telegram.ask(kind, re.compile("afresh|exit 130"), chat=chat)
    else:
        telegram.ask(kind, re.compile(r"♻️|\[exit"), chat=chat)
    telegram.ask("/new", "afresh", chat=chat)


def is_untouched(telegram, chat, question, mark):
    """Its waiting command, its shell's variable and its open question are all still there."""
    try:
        telegram.ask("> on", f"{mark} went on", chat=chat)
        telegram.expect(f"kept {mark}\n[exit 0]", telegram.press(question, "Approve"))
    except (AssertionError, StopIteration) as error:
        print(error)
        return False
    return True


def isolation(rounds, seed):
    pick = random.Random(seed)
    kinds = ["crash", "SIGKILL", "SIGSTOP", "/new", "/cancel all", "!exit", "!rmdir $PWD", "!kill -9 0"]
    touched = 0
    with tempfile.TemporaryDirectory() as folder, Telegram() as telegram:
        friday = start(folder, telegram)
        try:
            for number in range(rounds):
                victim, *others = pick.sample(CHATS, len(CHATS))
                mark = f"r{number}"
                questions = {}
                for chat in others:
                    questions[chat] = telegram.ask("/run echo kept $MARK", "Shall I", chat=chat)
                    telegram.ask(f"!MARK={mark}; read -p 'Go: ' a; echo $MARK went $a", "Awaiting", chat=chat)
                harm(friday, telegram, victim, kinds[number % len(kinds)])
                touched += sum(not is_untouched(telegram, chat, questions[chat], mark) for chat in others)
        finally:
            friday.close()
        crashes = friday.unplanned_crashes()
    print(
        f"{rounds} faults in one chat of three\n  other chats touched: {touched}\n  unplanned crashes: {len(crashes)}"
    )
    return not (touched or crashes)


def soak(turns):
    with tempfile.TemporaryDirectory() as folder, Telegram() as telegram:
        friday = Friday(folder, telegram).start()
        try:
            process, samples = psutil.Process(friday.process.pid), []
            script = [
                ("!echo a", "[exit"),
                ("/help", "/status"),
                ("/run :", "Shall I"),
                ("yes", "[exit"),
                ("/new", "afresh"),
            ]
            for number in range(turns):
                telegram.ask(*script[number % len(script)])
                if (number + 1) % (turns // 5) == 0:
                    friday.settle()
                    time.sleep(1)
                    samples.append((process.memory_full_info().pss / 2**20, process.num_threads(), process.num_fds()))
                    print(f"  after {number + 1} turns: %.1f MB, %d threads, %d descriptors" % samples[-1])
        finally:
            friday.close()
    # The slack is for pooled connections.
    return all(last - first <= slack for first, last, slack in zip(samples[0], samples[-1], (2, 1, 4), strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--faults", type=int, default=80, help="in one chat, while the other two are busy")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--soak", type=int, default=10_000)
    options = parser.parse_args()
    passed = [storm(options.turns, options.seed)] if options.turns else []
    passed += [isolation(options.faults, options.seed)] if options.faults else []
    passed += [soak(options.soak)] if options.soak else []
    sys.exit(not all(passed))
