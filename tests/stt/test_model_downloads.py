"""Models come from the hub at a pinned commit, are checked, and go on from where a download stopped."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from actors.common.runtime.models import fetch_model
from actors.common.settings import Settings
from actors.common.toolkit.refusal import Refusal
from supervisors.timers import Timers
from supervisors.worker import Worker
from tests.support.hub import Hub
from tests.support.process import eventually

NAME = "openai/whisper-base"
CONTENTS = {"config.json": b"{}", "onnx/weights": random.Random(1).randbytes(25 << 20)}


@pytest.fixture
def hub(tmp_path):
    (tmp_path / "hub/onnx").mkdir(parents=True)
    for file, content in CONTENTS.items():
        (tmp_path / "hub" / file).write_bytes(content)
    with Hub(NAME, tmp_path / "hub", CONTENTS) as server:
        yield server


@pytest.fixture
def worker(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_the_owners_own")
    made = Worker(Timers(), lambda reason: None)
    yield made
    made.close()


@pytest.fixture
def fetch(hub, worker, tmp_path):
    settings = Settings(config_dir=tmp_path, data_dir=tmp_path / "data", hub_url=hub.url)
    return lambda progress=print, name=NAME: fetch_model(settings, worker, name, CONTENTS, progress)


def held(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_interrupted_download_goes_on_where_it_stopped(hub, worker, fetch):
    hub.cut_at, reports = 22 << 20, []
    with ThreadPoolExecutor() as threads:
        first = threads.submit(fetch, reports.append)
        eventually(lambda: "20 MB of 25 MB" in reports)
        worker.interrupt()
        assert isinstance(first.exception(), Refusal)
    hub.cut_at = None
    assert held(fetch()) == CONTENTS
    assert hub.downloads == [("config.json", 0), ("weights", 0), ("weights", 20 << 20)]


def test_a_damaged_file_is_not_kept(hub, fetch, tmp_path):
    hub.damaged = True
    with pytest.raises(Refusal, match="checksum is wrong"):
        fetch()
    assert held(tmp_path / "data") == {}
    hub.damaged = False
    assert held(fetch()) == CONTENTS


def test_a_model_on_disk_needs_no_hub_and_no_worker(hub, worker, fetch, tmp_path):
    (tmp_path / "data/models/openai").mkdir(parents=True)
    (tmp_path / "hub").rename(tmp_path / "data/models" / NAME)
    assert held(fetch()) == CONTENTS
    assert (hub.downloads, worker.pid) == ([], None)


def test_a_model_that_the_hub_lacks_is_named(fetch):
    with pytest.raises(Refusal, match=r"could not download the model no/such \(.*404"):
        fetch(name="no/such")
