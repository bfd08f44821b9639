"""The screen, the clipboard and applications, on X11 and Wayland."""

import contextlib
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

from actors.common.machine.portable.findings import detours
from actors.common.machine.portable.paths import real
from actors.common.machine.programs import output_of
from actors.common.runtime.site import Site
from actors.common.runtime.spool import spool, spool_path
from actors.common.runtime.task import Task
from actors.common.text.formatting import clip, pre, say
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import MY, NOW, SHOW, phrase
from actors.common.toolkit.readers import own_words
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Reach, tool
from actors.messages import CHANGES_MACHINE, READS_SECRETS, Attachment, Changes, Effects, Plan, Reply
from actors.tools import readers

_SESSION_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY")
_WAYLAND_CAMERAS = (("grim",), ("gnome-screenshot", "-f"), ("spectacle", "-b", "-n", "-o"))
_CLIPBOARDS = (
    ("WAYLAND_DISPLAY", ("wl-paste", "-n"), ("wl-copy",)),
    ("DISPLAY", ("xclip", "-selection", "clipboard", "-o"), ("xclip", "-selection", "clipboard")),
    ("DISPLAY", ("xsel", "-b", "-o"), ("xsel", "-b", "-i")),
)
_APPLICATIONS = (
    "firefox|chrome|google chrome|chromium|brave|thunderbird|spotify|vlc|gimp|steam|slack|discord|libreoffice|code"
    "|vs code|vscode|obs|blender|inkscape|nautilus"
)
_PROGRAM_NAMES = {"chrome": "google-chrome", "vs code": "code", "vscode": "code", "brave": "brave-browser"}


def _session() -> dict[str, str]:
    """A service that started before the owner logged in learns of the desktop from systemd."""
    found = {name: os.environ[name] for name in _SESSION_VARIABLES if os.environ.get(name)}
    if not found:
        with contextlib.suppress(Refusal):
            pairs = (line.partition("=") for line in output_of("systemctl", "--user", "show-environment").splitlines())
            found = {name: value for name, _, value in pairs if name in _SESSION_VARIABLES}
    if not found.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
        raise Refusal("There is no desktop session on this machine that I can reach.")
    return {**os.environ, **found}


def _start(command: list[str], feed: bytes = b"") -> None:
    """Start a program that may stay, as an application or a clipboard's owner does. Only a quick failure is seen."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env=_session(), start_new_session=True
    )
    try:
        process.communicate(feed, timeout=0.25)
    except subprocess.TimeoutExpired:
        threading.Thread(target=process.wait, daemon=True).start()
    if process.returncode:
        raise Refusal(f"{command[0]} failed (exit {process.returncode}).")


def _wayland_picture(task: Task, session: dict[str, str]) -> Attachment:
    path, failure = spool_path(task.settings), "On Wayland a screenshot needs grim, gnome-screenshot or spectacle."
    named = path.rename(path.with_suffix(".png"))
    for camera in (camera for camera in _WAYLAND_CAMERAS if shutil.which(camera[0])):
        try:
            output_of(*camera, str(named), env=session)
        except Refusal as refusal:
            failure = str(refusal)
        if named.stat().st_size:
            return Attachment(str(named), "screenshot.png", photo=True)
    named.unlink()
    raise Refusal(failure)


@tool(
    READS_SECRETS,
    "A picture of the screen",
    reach=Reach.THIS_MACHINE,
    action="Take a picture of the screen",
    command="screenshot",
    example="take a screenshot",
    phrases=(
        phrase(
            r"(?:(?:take|grab|get|send|capture|make|show|give|snap)(?: me)? )?(?:a |another )?(?:quick )?screen ?"
            rf"(?:shot|grab|capture)(?: of {MY}(?:screen|desktop))?{NOW}(?: and send it(?: to me)?)?"
        ),
        phrase(rf"(?:show(?: me)?|capture|what is on|(?:take|send me) a (?:picture|photo) of) {MY}screen{NOW}"),
    ),
)
def screenshot(task: Task) -> Reply:
    session = _session()
    if "WAYLAND_DISPLAY" in session:
        return _as_reply(_wayland_picture(task, session))
    import mss
    import mss.tools

    os.environ.update({"XAUTHORITY": session["XAUTHORITY"]} if "XAUTHORITY" in session else {})
    try:
        with mss.MSS(display=session["DISPLAY"]) as screens:
            shot = screens.grab(screens.monitors[0])
    except mss.ScreenShotError as error:
        raise Refusal(f"I could not capture the screen: {error}") from None
    picture = spool(task.settings, "screenshot.png", mss.tools.to_png(shot.rgb, shot.size, level=1) or b"", photo=True)
    return _as_reply(picture)


def _as_reply(picture: Attachment) -> Reply:
    return Reply(files=(picture,), pictures=(picture,), for_model="The screenshot was sent to the owner.")


def _clipboard() -> tuple[tuple[str, ...], tuple[str, ...]]:
    session = _session()
    for needs, paste, copy in _CLIPBOARDS:
        if needs in session and shutil.which(paste[0]):
            return paste, copy
    raise Refusal("The clipboard needs wl-clipboard on Wayland, or xclip or xsel on X11.")


@tool(
    READS_SECRETS,
    "Read the clipboard",
    reach=Reach.THIS_MACHINE,
    example="what's on my clipboard?",
    phrases=(phrase(rf"(?:{SHOW}|what is (?:on|in) |paste ){MY}clipboard(?: contents?)?{NOW}"),),
)
def read_clipboard(task: Task) -> Reply:
    text = task.shared.redact(output_of(*_clipboard()[0], env=_session(), seconds=3, accept=(0, 1)))
    return say(pre(clip(text, 7000))) if text.strip() else say("The clipboard holds no text.")


@tool(
    Effects(stores=("text",), changes=Changes.DESKTOP),
    "Put text on the clipboard",
    reach=Reach.THIS_MACHINE,
    action="Put this on the clipboard:\n{text:block}",
    example='copy "hello" to the clipboard',
    phrases=(
        phrase(
            r"(?:copy|put) (?!(?:it|this|that|the|my)\b)"
            rf"""["“]?(?P<text>.+?)["”]? (?:to|on|in|onto|into) {MY}clipboard\.?""",
            verbatim=True,
        ),
        phrase(rf"set {MY}clipboard to (?P<text>.+)", verbatim=True),
    ),
    reader=own_words("text"),
)
def write_clipboard(task: Task, *, text: str) -> Reply:
    _start(list(_clipboard()[1]), text.encode(errors="replace"))
    return say("📋 Copied.")


def _opening_command(target: str) -> list[str]:
    name = _PROGRAM_NAMES.get(target.lower(), target.lower().replace(" ", "-"))
    is_path = target.startswith(("/", "~"))
    if (is_path or "/" not in target) and (program := shutil.which(target) or shutil.which(name)):
        return [program]
    if not (is_path or re.fullmatch(r"https?://\S+|\w[\w.-]*\.[a-z]{2,}(/\S*)?", target)):
        raise Refusal(f"I found no application named {target}.")
    if not shutil.which("xdg-open"):
        raise Refusal("That needs xdg-open, which is not installed here.")
    if not is_path:
        return ["xdg-open", target if "://" in target else f"https://{target}"]
    if not os.path.exists(path := os.path.expanduser(target)):
        raise Refusal(f"There is no {target}.")
    return ["xdg-open", path]


def _plan_opening(site: Site, *, target: str) -> Plan:
    _session()
    *opener, opened = _opening_command(target)
    facts = () if opener else (worded("That runs the program {program}.", program=opened),)
    links = detours((Path(opened), real(Path(opened)))) if opened.startswith("/") else ()
    return Plan((*facts, *links))


@tool(
    CHANGES_MACHINE,
    "Open a URL or an application on the desktop",
    reach=Reach.THIS_MACHINE,
    prepare=_plan_opening,
    action="Open {target} on the desktop",
    example="open firefox",
    phrases=(
        phrase(rf"open(?: up)? (?P<target>https?://\S+|[\w.-]+\.(?:com|org|net|io|dev)(?:/\S*)?)(?: in {MY}browser)?"),
        phrase(
            r"(?:open(?: up)?|launch|start) "
            rf"(?:(?P<target>{_APPLICATIONS})|(?:the )?(?P<target2>[\w-]+) (?:app|application))"
            r"|launch (?P<target3>[\w-]+)"
        ),
    ),
    reader=readers.open_on_desktop,
)
def open_on_desktop(task: Task, *, target: str) -> Reply:
    _start(_opening_command(target))
    return say(f"Opened {target}.")
