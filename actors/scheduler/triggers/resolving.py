"""Finding what a new check is to look at."""

import contextlib
from dataclasses import replace

from actors.common.machine.containers import containers, find_container
from actors.common.machine.systemd_units import find_unit
from actors.common.runtime.site import Site
from actors.common.toolkit.refusal import Refusal
from actors.scheduler.triggers.condition import ANY, Condition


def _named(site: Site, condition: Condition) -> Condition:
    name = condition.subject
    if host := site.shared.hosts.named(name):
        return replace(condition, kind="host", subject=host)
    with contextlib.suppress(Refusal):
        return replace(condition, kind="container", subject=find_container(site.machine, name).name)
    with contextlib.suppress(Refusal):
        find_unit(site.machine, name)
        return replace(condition, kind="unit", must_run=True)
    raise Refusal(f"I found no host, container or service named {name}. To ping it, say: host {name} is unreachable.")


def resolved(site: Site, condition: Condition) -> Condition:
    """Refuse a check of what is not there. Nothing is contacted or run for that."""
    match condition.kind:
        case "named":
            return _named(site, condition)
        case "container" if condition.is_for_any:
            containers(site.machine)
        case "container":
            return replace(condition, subject=find_container(site.machine, condition.subject).name)
        case "unit" if not condition.is_for_any:
            find_unit(site.machine, condition.subject)
        case "gauge" if condition.subject == "disk" and condition.detail != ANY:
            site.machine.gauges.disk(condition.detail or "/")
        case "gauge" if condition.subject in ("battery", "temperature"):
            health = site.machine.gauges.health()
            if (health.battery if condition.subject == "battery" else health.hottest) is None:
                raise Refusal(
                    f"{site.machine.name or 'This machine'} has no {condition.subject} sensor that I can read."
                )
    return condition
