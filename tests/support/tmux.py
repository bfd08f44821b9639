"""A real tmux server, as the owner would have one at the desk."""

import subprocess

from tests.support.process import eventually


class Tmux:
    def __init__(self, env):
        self.env = env

    def run(self, *words):
        done = subprocess.run(["tmux", "-u", *words], env=self.env, capture_output=True, text=True, cwd="/")
        return done.stdout.rstrip("\n")

    def start(self, session, command="PS1='desk$ ' exec bash --norc"):
        place = ("-x", "120", "-y", "40", "-c", self.env["HOME"])
        return self.run("new-session", "-d", "-P", "-F", "#{pane_id}", "-s", session, *place, command)

    def screen(self, pane):
        return self.run("capture-pane", "-p", "-t", pane)

    def expect(self, pane, text):
        eventually(lambda: text in self.screen(pane))
