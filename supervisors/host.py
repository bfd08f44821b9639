"""A worker process: JSON lines in and out, jobs as thespian actors on its socket-free base."""

import ctypes
import importlib
import json
import os
import resource
import signal
import sys
from typing import Any

PR_SET_PDEATHSIG = 1


def main(memory_mb: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        # When memory runs out, the kernel should take a worker rather than its owner.
        with open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")
    if memory_mb:
        resource.setrlimit(resource.RLIMIT_DATA, (memory_mb << 20, memory_mb << 20))
    # Whatever libraries print must not land among the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # thespian would otherwise write the text of messages to a world-readable file.
    os.environ["THESPLOG_FILE"] = os.devnull
    from thespian.actors import ActorSystem

    def emit(event: dict[str, Any]) -> None:
        try:
            replies.write(json.dumps({"id": request["id"], **event}) + "\n")
            replies.flush()
        except BrokenPipeError:
            # The owner ended before this process could ask to end with it.
            os._exit(0)

    system = ActorSystem("simpleSystemBase", logDefs=False)
    jobs = {}
    for line in sys.stdin.buffer:
        request = json.loads(line)
        name = request["job"]
        if name not in jobs:
            module, _, kind = name.partition(":")
            try:
                jobs[name] = system.createActor(getattr(importlib.import_module(module), kind))
            except ImportError as error:
                emit({"kind": "ImportError", "error": str(error)})
                continue
        emit(system.ask(jobs[name], (request["args"], lambda value: emit({"progress": value}))))


if __name__ == "__main__":
    main(int(sys.argv[1]))
