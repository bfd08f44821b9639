import os
import signal
import subprocess
import sys

import psutil
import pytest

from supervisors.timers import Timers
from supervisors.worker import JobFailed, Worker, WorkerLost
from tests.support.process import ROOT, eventually, is_alive

JOB = "tests.support.jobs:Probe"


@pytest.fixture
def losses():
    return []


@pytest.fixture
def make(losses, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    timers, workers = Timers(), []
    yield lambda **options: workers.append(Worker(timers, losses.append, **options)) or workers[-1]
    for worker in workers:
        worker.close()
    timers.close()


def echo(worker, value=None):
    return worker.call(JOB, {"do": "echo", "value": value}, deadline=30)


def test_starts_on_first_use_keeps_state_and_opens_no_socket(make):
    worker = make()
    assert worker.pid is None
    assert echo(worker, "é" * 500_000) == {"value": "é" * 500_000, "calls": 1}
    assert echo(worker)["calls"] == 2
    assert psutil.Process(worker.pid).net_connections("all") == []


@pytest.mark.parametrize("do, kind", [("raise", "ValueError"), ("exit", "SystemExit"), ("hog", "MemoryError")])
def test_a_job_that_raises_runs_once_and_the_process_lives(make, do, kind):
    worker = make(memory_mb=200)
    with pytest.raises(JobFailed) as failure:
        worker.call(JOB, {"do": do, "value": 400}, deadline=30)
    assert failure.value.kind == kind
    assert echo(worker)["calls"] == 2


@pytest.mark.parametrize("number, cause", [(signal.SIGKILL, "killed"), (signal.SIGSTOP, "frozen"), (0, "no progress")])
def test_a_dead_stopped_or_looping_worker_is_replaced(make, losses, number, cause):
    worker = make()
    echo(worker)
    pid = worker.pid
    with pytest.raises(WorkerLost, match=cause):
        worker.call(JOB, {"do": "spin"}, deadline=30 if number else 0.3, progress=lambda pid: os.kill(pid, number))
    assert echo(worker)["calls"] == 1
    assert len(losses) == 1
    eventually(lambda: not is_alive(pid))


def test_an_idle_worker_is_released(make, losses):
    worker = make(idle=0.05)
    echo(worker)
    eventually(lambda: worker.pid is None)
    assert echo(worker)["calls"] == 1
    assert losses == []


def test_a_worker_dies_with_its_owner():
    script = (
        "from supervisors.timers import Timers; from supervisors.worker import Worker;"
        f"Worker(Timers(), print).call({JOB!r}, {{'do': 'spin'}}, deadline=60, progress=lambda p: print(p, flush=True))"
    )
    env = {**os.environ, "PYTHONPATH": str(ROOT)}
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, env=env) as owner:
        pid = int(owner.stdout.readline())
        owner.kill()
    eventually(lambda: not is_alive(pid))


def test_a_caller_that_left_does_not_pass_its_result_to_the_next(make):
    worker = make()
    with pytest.raises(ZeroDivisionError):
        worker.call(JOB, {"do": "report", "value": "first"}, deadline=30, progress=lambda _: 1 / 0)
    assert echo(worker, "second") == {"value": "second", "calls": 2}
