"""Reading a saved command's definition, and the arguments that it is called with."""

import keyword
import re
import shlex

from actors.common.settings import SavedCommand
from actors.common.toolkit.refusal import Refusal

MOST_SAVED = 50
MOST_ARGUMENTS = 8
# Names that the gate and the router give a meaning of their own.
_RESERVED = ("host", "choice", "command", "self", "call", "site")
_ARGUMENT = re.compile(r"(?P<name>[a-z][a-z0-9_]{0,30})(?::(?P<choices>[^|<>\s]{1,40}(?:\|[^|<>\s]{1,40}){1,11}))?")
_LEADING = re.compile(
    r"\s*(?:<(?P<argument>[^<>\s]{1,600})>|--on[ =](?P<host>\S{1,100})|(?P<confirm>--confirm))(?=\s|$)"
)


def arguments_of(saved: SavedCommand) -> dict[str, tuple[str, ...]]:
    """Each name, and its choices if it has any."""
    arguments: dict[str, tuple[str, ...]] = {}
    for argument in saved.args:
        found = _ARGUMENT.fullmatch(argument)
        if not found:
            raise Refusal("An argument is a name in lower case, like branch, or has choices, like target:test|live.")
        if found["name"] in (*_RESERVED, *arguments) or keyword.iskeyword(found["name"]):
            raise Refusal(f"An argument cannot be called {found['name']}: that name is taken.")
        arguments[found["name"]] = tuple(found["choices"].split("|")) if found["choices"] else ()
    return arguments


def checked(saved: SavedCommand) -> SavedCommand:
    # Telegram's rule for the commands in its menu.
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", saved.name):
        raise Refusal("A command's name is up to 32 letters, digits and underscores, and begins with a letter.")
    if not saved.run.strip():
        raise Refusal(f"/{saved.name} needs a command to run.")
    if len(arguments_of(saved)) > MOST_ARGUMENTS:
        raise Refusal(f"A command can have at most {MOST_ARGUMENTS} arguments.")
    for name in arguments_of(saved):
        if f"<{name}>" in saved.run or f"{{{name}}}" in saved.run.replace(f"${{{name}}}", ""):
            raise Refusal(f'In the command, write "${name}" for that argument: it arrives as a variable.')
    return saved


def read_definition(text: str) -> SavedCommand:
    """From what follows /save."""
    name, *rest = text.split(maxsplit=1) or [""]
    remainder, arguments, host, confirm = "".join(rest), [], "", False
    while found := _LEADING.match(remainder):
        arguments += [found["argument"]] if found["argument"] else []
        host = found["host"] or host
        confirm = confirm or bool(found["confirm"])
        remainder = remainder[found.end() :]
    run = remainder.strip()
    # People write it as they would run it.
    run = run[1:] if re.match(r"!\S", run) else run
    return checked(SavedCommand(name.lower().removeprefix("/"), run, tuple(arguments), host, confirm))


def read_values(saved: SavedCommand, text: str) -> dict[str, str]:
    """By position or as name=value, with quotes around spaces. The last argument takes all that is left."""
    names = list(arguments_of(saved))
    if len(names) == 1 and not text.startswith((f"{names[0]}=", '"', "“")):
        return {names[0]: text} if text else {}
    try:
        words = shlex.split(text.replace("“", '"').replace("”", '"'))
    except ValueError:
        raise Refusal("A quote is not closed. Put a value that has spaces or quotes in double quotes.") from None
    named = [word.partition("=") for word in words if "=" in word and word.partition("=")[0] in names]
    values = {name: value for name, _, value in named}
    unnamed = [word for word in words if word.partition("=") not in named]
    free = [name for name in names if name not in values]
    if unnamed and not free:
        raise Refusal(f"/{saved.name} takes {', '.join(names) or 'no arguments'}.")
    if len(unnamed) > len(free):
        unnamed[len(free) - 1 :] = [" ".join(unnamed[len(free) - 1 :])]
    return values | dict(zip(free, unnamed, strict=False))
