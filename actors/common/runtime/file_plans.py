"""Plans for tools that work on files, from what the machine has found."""

from dataclasses import replace
from pathlib import Path

from actors.common.machine.portable import reading
from actors.common.machine.portable.findings import Findings
from actors.common.runtime.site import Site
from actors.common.text.formatting import lines
from actors.common.text.wording import worded
from actors.messages import READS_SECRETS, Body, Plan

MOST_FACTS = 10
_PINNABLE = ("path", "source", "destination")


def text_of(path: Path | None) -> str | None:
    return str(path) if path else None


def facts_of(found: Findings) -> tuple[Body, ...]:
    links = [worded("🔗 {named} is really {reached}", named=a, reached=b) for a, b in found.detours[:MOST_FACTS]]
    if left_out := found.detours[MOST_FACTS:]:
        links.append((f"… and {len(left_out)} more links",))
    stores = [(*worded("🔑 {path} holds ", path=path), f"{_plain(kind)}.") for path, kind in found.credentials]
    return (*links, *stores)


def _plain(kind: str) -> str:
    """It may come from another host."""
    return kind if len(kind) < 50 and kind.isprintable() else "credentials"


def plan_from(found: Findings, *more_facts: Body) -> Plan:
    replaced = (worded("This replaces {path}; the old one goes to the trash.", path=path) for path in found.replaced)
    return Plan(
        facts=(*facts_of(found), *more_facts),
        warning=lines(*replaced),
        pinned={name: path for name, path in found.pinned if name in _PINNABLE},
        targets=found.targets,
        evidence=found.evidence,
    )


def reading_plan(found: Findings) -> Plan:
    """A tool that reads a credential store is a reader of secrets."""
    return replace(plan_from(found), effects=READS_SECRETS if found.credentials else None)


def plan_reading(site: Site, *, path: Path | None = None, **_: object) -> Plan:
    return reading_plan(site.machine.do(reading.check_reading, text_of(path)))
