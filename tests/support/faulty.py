"""The real `friday` command, plus a FIFO through which a test can crash an actor (one name per line) and a file
that holds how far its clock is ahead."""

import os
import threading
import time
from pathlib import Path

from friday import cli

build_service = cli.build_service


def build_and_listen(*args, **options):
    from actors.common.runtime import clock

    shift = Path(os.environ["FAULT_FIFO"]).with_name("clock")
    clock.now = lambda: time.time() + (float(os.readlink(shift)) if shift.is_symlink() else 0)
    if "FRIDAY_TELEGRAM_API_ID" in os.environ:
        from tests.support.mtproto import skip_key_exchange

        skip_key_exchange()
    service = build_service(*args, **options)

    def listen():
        with open(os.open(os.environ["FAULT_FIFO"], os.O_RDWR)) as names:
            for name in names:
                service.supervisor.send(name.strip(), object())

    threading.Thread(target=listen, daemon=True).start()
    return service


cli.build_service = build_and_listen
cli.main()
