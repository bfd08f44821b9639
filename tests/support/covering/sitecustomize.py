"""On the path under ops/coverage. Workers end by SIGKILL, so each saves its figures before it answers."""

import sys

if "supervisors.host" in sys.orig_argv:
    import coverage

    from supervisors.job import Job

    send = Job.send

    def save_and_send(*args):
        coverage.Coverage.current().save()
        send(*args)

    Job.send = save_and_send
