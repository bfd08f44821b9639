"""The entry point. A coding agent runs its hook at every step, so that loads nothing that it can do without."""

import sys


def main() -> None:
    words = sys.argv[1:]
    if words[:1] == ["hook"] and not {"install", "uninstall", "-h", "--help"} & set(words) and not sys.stdin.isatty():
        from friday.hooks.launch import run

        run(words[1:])
    else:
        from friday.cli import main as command_line

        command_line()


if __name__ == "__main__":
    main()
