"""Git, Python and the environment."""

import os
import re
import shutil
from pathlib import Path

from actors.common.machine.portable import reading
from actors.common.machine.programs import output_of
from actors.common.runtime.file_plans import text_of
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.credentials import is_secret_name
from actors.common.text.formatting import clip, pre, say
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import FOLDER, HERE, MY, SHOW, phrase, with_folders
from actors.common.toolkit.readers import folder_reader, named
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Reach, tool
from actors.messages import READS_FILES, READS_PRIVATE, READS_SECRETS, RUNS_PROGRAMS, Plan, Reply
from actors.tools import readers
from supervisors.keeper.masking import MASK

_REPOSITORY = rf"(?: (?:in|of|for) (?P<path>{FOLDER}))?"
_SECRET_NAME = re.compile(r"(?i)key|token|secret|pass|pwd.|.pwd|credential|auth(?!ority)|cookie|dsn|webhook|private")


def _may_be_secret(variable: str) -> bool:
    """Wider than for ordinary text, since here a false alarm spoils nothing."""
    return bool(_SECRET_NAME.search(variable)) or is_secret_name(variable)


def _git(task: Task, path: Path | None, *arguments: str) -> Reply:
    """A repository's own settings can name programs to run, and these calls are not confirmed."""
    git = ("git", "-C", task.machine.do(reading.find, text_of(path)).path, "--no-optional-locks", "--no-pager")
    # Fetching a missing object would run the repository's choice of transport. Older gits know only the second name.
    env = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    listing = ("config", "--null", "--name-only", "--list")
    names = task.machine.output_of(*git, *listing, added_variables=env, errors="surrogateescape").split("\0")
    # Only a filter's exact name switches it off, and a control character or a stray byte may not survive decoding.
    if any(name.startswith("filter.") and not name.isprintable() for name in names):
        raise Refusal("That repository names a filter in a way that I cannot switch off, so I ran nothing in it.")
    overrides = {name: "" for name in names if name.startswith("filter.")}
    overrides |= {"core.fsmonitor": "", "core.hooksPath": os.devnull, "log.showSignature": "false"}
    env["GIT_CONFIG_COUNT"] = str(len(overrides))
    for number, (name, value) in enumerate(overrides.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
    return say(pre(clip(task.machine.output_of(*git, *arguments, added_variables=env).rstrip(), 7000)))


@tool(
    READS_FILES,
    "A git repository's branch and changed files",
    reach=Reach.ANY_HOST,
    example="git status",
    phrases=(
        phrase(
            rf"(?:{SHOW}|run ){MY}(?:git|repo|repository) status{_REPOSITORY}"
            r"|(?:are there |do i have )?any uncommitted changes",
            with_folders,
        ),
    ),
    reader=folder_reader("path"),
)
def git_status(task: Task, *, path: Path | None = None) -> Reply:
    return _git(task, path, "status", "--short", "--branch", "--ignore-submodules=dirty")


@tool(
    READS_FILES,
    "A git repository's last commits",
    reach=Reach.ANY_HOST,
    example="show the last 5 commits",
    phrases=(
        phrase(
            rf"{SHOW}{MY}(?:git (?:log|history)|commit history"
            rf"|(?:last|latest|recent) (?:(?P<count>\d+) )?(?:git )?commits){_REPOSITORY}",
            with_folders,
        ),
    ),
    reader=readers.git_log,
)
def git_log(task: Task, *, path: Path | None = None, count: int = 10) -> Reply:
    return _git(task, path, "log", f"-{max(1, min(count, 100))}", "--format=%h %as %s")


def _python() -> str:
    return shutil.which("python3") or "python3"


def _plan_install(site: Site, *, package: str) -> Plan:
    if not re.fullmatch(r"\w[\w.-]*(\[[\w,-]+\])?([<>=!~]=?[\w.*]+,?)*", package):
        raise Refusal("Give a package's name, with a version if you like: requests==2.32.0")
    return Plan((worded("With the pip of {python}", python=_python()),))


@tool(
    READS_PRIVATE,
    "The machine's Python version and location",
    reach=Reach.THIS_MACHINE,
    example="which python version is installed?",
    phrases=(
        phrase(rf"{SHOW}{MY}python (?:version|info){HERE}"),
        phrase(
            r"(?:what|which) (?:python(?: version)?|version of python)"
            rf"(?: is installed| do i have| am i (?:running|using)| is this)?{HERE}"
        ),
    ),
)
def python_info(task: Task) -> Reply:
    return say(f"{output_of(_python(), '--version').strip()}\n{_python()}")


@tool(
    READS_FILES,
    "Installed Python packages",
    reach=Reach.THIS_MACHINE,
    example="list pip packages",
    phrases=(
        phrase(rf"pip (?:list|freeze)|{SHOW}(?:all )?{MY}(?:installed )?(?:pip|python) packages{HERE}"),
        phrase(r"(?:what|which) (?:pip|python) packages (?:are installed|do i have(?: installed)?)"),
    ),
)
def pip_list(task: Task) -> Reply:
    # Ten times quicker than starting pip: an installed package is a folder named after it and its version.
    folders = output_of(_python(), "-c", "import sys; print(*sys.path[1:], sep='\\n')").splitlines()
    names = (name for folder in folders if os.path.isdir(folder) for name in os.listdir(folder))
    found = {
        " ".join(name.rpartition(".")[0].split("-")[:2]) for name in names if name.endswith((".dist-info", ".egg-info"))
    }
    return say(pre("\n".join(sorted(found, key=str.lower)))) if found else say("No packages are installed.")


@tool(
    RUNS_PROGRAMS,
    "Install a Python package with pip",
    reach=Reach.THIS_MACHINE,
    prepare=_plan_install,
    action="Install the Python package {package}",
    example="pip install requests",
    asks={"package": "Which package?"},
    phrases=(
        phrase(r"pip install(?: (?P<package>\w\S*))?|install (?:the )?(?:python|pip) package (?P<package2>\w\S*)"),
        phrase(r"install (?P<package>\w\S*) (?:with|using|via) pip"),
    ),
    reader=named("package"),
)
def pip_install(task: Task, *, package: str) -> Reply:
    report = output_of(
        _python(), "-m", "pip", "install", "--no-input", "--disable-pip-version-check", package, seconds=900
    )
    return say(report.strip().rpartition("\n")[2])


@tool(
    READS_SECRETS,
    "Environment variables, with secrets masked",
    reach=Reach.THIS_MACHINE,
    action=lambda name="": "Read the value of the variable {name}" if name else "Read the environment's variables",
    example="show environment variables",
    phrases=(
        phrase(rf"{SHOW}(?:all )?{MY}(?:env|environment) (?:variables|vars)|printenv|env"),
        phrase(
            rf"{SHOW}(?:the value of )?{MY}(?:\$(?P<name>\w+)|(?P<name2>(?-i:[A-Z_]+)) (?:env(?:ironment)? )?variable)"
        ),
    ),
    reader=readers.environment,
)
def environment(task: Task, *, name: str = "") -> Reply:
    rows = [
        f"{key}={MASK if _may_be_secret(key) else clip(task.shared.redact.strictly(value), 500)}"
        for key, value in sorted(os.environ.items())
        if name.lstrip("$").lower() in ("", key.lower())
    ]
    return say(pre("\n".join(rows))) if rows else say(f"{name} is not set.")
