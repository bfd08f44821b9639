"""The real `friday` command, plus a FIFO through which a test can crash an actor: one name per line."""

import os
import threading

from friday import cli

build_service = cli.build_service


def build_and_listen(*args, **options):
    service = build_service(*args, **options)

    def listen():
        with open(os.open(os.environ["FAULT_FIFO"], os.O_RDWR)) as names:
            for name in names:
                service.supervisor.send(name.strip(), object())

    threading.Thread(target=listen, daemon=True).start()
    return service


cli.build_service = build_and_listen
cli.main()
