"""Starting with faulty settings, and starting again, without locking the owner out."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Mapping
from typing import NoReturn

from actors.common.settings import Settings
from actors.common.storage.fault_log import FaultLog
from actors.common.toolkit.refusal import Refusal
from friday.config.faults import WAY_TO_TELEGRAM, Fault
from friday.config.loading import Reading, read_settings
from friday.failure import EXIT_SETTINGS, EXIT_USAGE, Failure
from supervisors.side_work import waiting

LAST_HOME_CHAT = "last_home_chat"
CHECK_SECONDS = 60


def settings_for_service() -> Reading:
    """Someone at a terminal can mend a fault at once. An owner with only a phone needs FRIDAY to run for that."""
    reading = read_settings()
    settings, faults = reading
    is_attended = sys.stdin is not None and sys.stdin.isatty()
    is_unsafe = any(fault.is_about_who_may_act for fault in faults)
    if faults and (is_attended or is_unsafe or not settings.telegram_chat_id):
        if not is_attended:
            _tell_owner(settings, faults)
        raise Failure("\n".join(fault.text for fault in faults), EXIT_SETTINGS)
    return reading


def _tell_owner(settings: Settings, faults: tuple[Fault, ...]) -> None:
    from actors.channel.telegram.botapi import ApiError, BotApi
    from actors.common.runtime.http import new_client
    from actors.common.storage.store import NewerDatabase, open_store

    said = "\n".join(fault.text for fault in faults)
    FaultLog(settings.data_dir).add(f"I did not start. {said}", is_error=True)
    if not settings.telegram_token or any(fault.settings & WAY_TO_TELEGRAM for fault in faults):
        return
    text = (
        f"🔴 FRIDAY did not start, because I cannot be sure who may act.\n\n{said[:3000]}\n\n"
        "Mend that on the machine, and start me again."
    )
    with contextlib.suppress(ApiError, NewerDatabase, OSError):
        with contextlib.closing(open_store(settings.data_dir)) as store:
            chat = next(iter(settings.telegram_chat_id), store.get(LAST_HOME_CHAT))
        if chat:
            fields = {"chat_id": int(chat), "text": text, "link_preview_options": {"is_disabled": True}}
            BotApi(settings, new_client(settings.proxy)).call("sendMessage", fields)


def run_settings_command(environment: Mapping[str, str], *words: str) -> str:
    """In a process of its own, which reads the files and the code that are there now."""
    command = [sys.executable, "-P", "-m", "friday", "settings", *words]
    try:
        with waiting():
            ran = subprocess.run(
                command, env=environment, input="", capture_output=True, errors="replace", timeout=CHECK_SECONDS
            )
    except subprocess.TimeoutExpired:
        raise Refusal(f"Reading the settings took over {CHECK_SECONDS} s.") from None
    if ran.returncode not in (0, EXIT_USAGE, EXIT_SETTINGS):
        raise Refusal(f"The installed FRIDAY cannot start: {ran.stderr.strip().rpartition(chr(10))[2]}")
    if ran.returncode:
        raise Refusal(ran.stderr.strip().removeprefix("Error: "))
    return ran.stdout.strip()


def start_again(environment: Mapping[str, str]) -> NoReturn:
    """With the same process id, so that systemd, nohup or a terminal need do nothing."""
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)
