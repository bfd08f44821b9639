"""mcp.json, as other clients have it."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

import msgspec

from actors.common.text.decoding import encoding_of
from actors.common.toolkit.refusal import Refusal

MOST_SERVERS, LONGEST_NAME = 50, 24
_SECRET_NAME = re.compile(r"(?i)key|token|secret|pass|auth|cred|cookie|(?<![a-z])pat\b|dsn|connection")
# Editors allow comments and a last comma in these files. A string is matched so that it is left alone.
_LOOSE = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\n]*+|/\*[\s\S]*?\*/|,(?=\s*+[}\]])')


class Server(msgspec.Struct, rename="camel"):
    command: str = ""
    args: list[str | int | float] = []
    env: dict[str, str | int | float | bool] = {}
    cwd: str = ""
    url: str = ""
    server_url: str = ""
    type: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False
    # It holds state between calls, such as a browser, so it is not ended when idle.
    keep_running: bool = False

    @property
    def identity(self) -> str:
        """It changes when this becomes another program, but not with a new key."""
        settings = sorted((name, str(value)) for name, value in self.env.items() if not _SECRET_NAME.search(name))
        program = [self.command, self.args, self.cwd, self.url, settings]
        return hashlib.sha256(json.dumps(program).encode()).hexdigest()[:16]

    def secrets(self) -> list[str]:
        named = [str(value) for name, value in (*self.env.items(), *self.headers.items()) if _SECRET_NAME.search(name)]
        in_url = [value for name, value in re.findall(r"[?&](\w+)=([^&]+)", self.url) if _SECRET_NAME.search(name)]
        # A token may be shown without its "Bearer", and a cookie without the others.
        parts = [part for value in named for part in re.findall(r"(?i)(?:^(?:bearer|basic|token) |\w=)([^; ]+)", value)]
        return [*named, *parts, *in_url]


def _expanded(value: Any) -> Any:
    def variable(found: re.Match[str]) -> str:
        if found[2] is None and found[1] not in os.environ:
            raise Refusal(f"the variable {found[1]} is not set")
        return os.environ.get(found[1]) or found[2] or ""

    if isinstance(value, dict):
        return {name: _expanded(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_expanded, value))
    return re.sub(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}", variable, value) if isinstance(value, str) else value


def _server(entry: Any) -> Server:
    server = msgspec.convert(_expanded(entry), Server)
    server.url = server.url or server.server_url
    if bool(server.command) == bool(server.url):
        raise Refusal("it needs either a command or a url")
    if server.url and not re.match("https?://", server.url):
        raise Refusal("its url must begin with http:// or https://")
    return server


def _entries(path: Path) -> dict[str, Any]:
    content = path.read_bytes()
    text = content.decode(encoding_of(content) or "utf-8", "replace").strip()
    # What is pasted from a README often lacks its outer braces.
    text = f"{{{text}}}" if text.startswith('"') else text or "{}"
    for _ in ("comments", "the commas before them"):
        text = _LOOSE.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise Refusal(f"line {error.lineno}: {error.msg}") from None
    entries = data.get("mcpServers", data.get("servers", data)) if isinstance(data, dict) else None
    if not isinstance(entries, dict) or len(entries) > MOST_SERVERS:
        raise Refusal(f'it must hold {{"mcpServers": {{…}}}}, with at most {MOST_SERVERS} servers')
    return entries


def load(path: Path) -> tuple[dict[str, Server], list[str]]:
    """The servers by the names that their tools begin with, and what is wrong with the others."""
    try:
        entries = _entries(path) if path.exists() else {}
    except (Refusal, OSError) as error:
        return {}, [f"{path.name}: {error}"]
    servers, faults = {}, []
    for given, entry in entries.items():
        name = re.sub(r"[^A-Za-z0-9-]+", "_", given).strip("_-")[:LONGEST_NAME].rstrip("_") or "server"
        name = name if name[0].isalpha() else f"s{name}"
        try:
            if name in servers:
                raise Refusal(f"its name is too like that of {name}")
            if not (isinstance(entry, dict) and entry.get("disabled")):
                servers[name] = _server(entry)
        except (Refusal, msgspec.ValidationError) as error:
            faults.append(f"{given}: {error}")
    return servers, faults
