import os
import sys

from supervisors.job import Job


class Probe(Job):
    calls = 0

    def run(self, do, value=None):
        self.calls += 1
        print("noise on standard output")
        if do == "raise":
            raise ValueError(value)
        if do == "exit":
            sys.exit(3)
        if do == "hog":
            return len(bytearray(value << 20))
        if do == "report":
            self.progress(value)
        if do == "spin":
            self.progress(os.getpid())
            while True:
                pass
        return {"value": value, "calls": self.calls}
