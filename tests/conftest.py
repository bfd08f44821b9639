import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support.hosts import Lab
from tests.support.model import Model
from tests.support.nginx import NGINX, Nginx
from tests.support.process import Friday
from tests.support.systemd import user_manager
from tests.support.telegram import Telegram
from tests.support.tmux import Tmux

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Refusals that a correct client meets in the ordinary course of things.
EXPECTED_REFUSALS = ("not modified", "not found", "Conflict", "Unauthorized", "too big", "TOPIC_CLOSED", "for everyone")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "root" in item.fixturenames:
            item.add_marker("needs_root")


@pytest.fixture
def root():
    """For a test that mounts something, makes a user or gives a file away. ops/test runs these last, by themselves."""
    if os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.fixture
def not_root():
    if os.geteuid() == 0:
        pytest.skip("root meets no permission errors; run this through ops/unprivileged")


@pytest.fixture
def telegram():
    with Telegram() as server:
        yield server
    assert [refusal for refusal in server.refusals if not any(fine in refusal[1] for fine in EXPECTED_REFUSALS)] == []


def supervised(process):
    yield process
    process.close()
    print(process.log()[-3000:])
    assert process.unplanned_crashes() == []


@pytest.fixture
def stopped(tmp_path, telegram):
    """FRIDAY with Telegram settings, not yet started."""
    yield from supervised(Friday(tmp_path, telegram))


@pytest.fixture
def friday(stopped):
    return stopped.start()


@pytest.fixture
def local(tmp_path):
    """FRIDAY with no settings at all, not yet started."""
    yield from supervised(Friday(tmp_path))


@pytest.fixture
def model():
    with Model() as server:
        yield server
    assert server.complaints == []


@pytest.fixture
def smart(stopped, model):
    """FRIDAY with a model, started."""
    return stopped.start(**model.settings())


@pytest.fixture
def lab(root):
    if not os.path.exists("/usr/sbin/sshd"):
        pytest.skip("needs sshd")
    with Lab() as hosts:
        yield hosts


@pytest.fixture
def vps(lab, stopped):
    """Another host, and FRIDAY started with it."""
    host = lab.add("vps")
    stopped.start(**lab.settings())
    return host


@pytest.fixture
def manager(root, telegram):
    if not os.path.exists("/lib/systemd/systemd"):
        pytest.skip("needs systemd")
    with user_manager(telegram) as started:
        yield started


@pytest.fixture
def tmux(stopped):
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    server = Tmux(stopped.env | {"SHELL": "/bin/bash"})
    yield server
    server.run("kill-server")


@pytest.fixture
def nginx(tmp_path):
    if not os.path.exists(NGINX):
        pytest.skip("needs nginx")
    with Nginx(tmp_path / "nginx") as server:
        yield server
