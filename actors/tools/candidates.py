"""What exists that the owner's word may stand for."""

import contextlib
import os
import re

from actors.common.machine.containers import containers
from actors.common.machine.portable.naming import files_called
from actors.common.machine.systemd_units import find_unit, service_names
from actors.common.runtime.site import Site
from actors.common.text.spelling import near_matches
from actors.common.toolkit.refusal import Refusal
from supervisors.record import record

MOST_PROCESSES = 500
_FOR_CONTAINERS = {
    "service_status": "list_containers",
    "service_logs": "container_logs",
    "restart_service": "restart_container",
}


@record
class Candidate:
    label: str
    value: str
    # The tool for it, which for a container is not that for a service.
    tool: str


def _fitting(said: str, names: list[str]) -> list[str]:
    """The same name, or else those that hold it, or else those that it may be a slip for."""

    def bare(name: str) -> str:
        return re.sub(r"[\W_]", "", name.lower())

    same = [name for name in names if bare(name) == bare(said)]
    holding = [name for name in names if re.search(rf"(?i)(?<![a-z]){re.escape(said)}", name)]
    return same or holding or near_matches(said.lower(), names, 0.8)


def _services(site: Site, said: str, tool: str) -> list[Candidate]:
    units, boxes = service_names(site.machine), []
    with contextlib.suppress(Refusal):
        # An alias is in no list.
        find_unit(site.machine, said)
        units = [said, *(name for name in units if name.lower() != said.lower())]
    with contextlib.suppress(Refusal):
        boxes = [each.name for each in containers(site.machine)] if tool in _FOR_CONTAINERS else []
    found = []
    for name in _fitting(said, list(dict.fromkeys([*units, *boxes]))):
        if name in units:
            found.append(Candidate(f"{name} (service)", name, tool))
        if name in boxes:
            found.append(Candidate(f"{name} (container)", name, _FOR_CONTAINERS[tool]))
    return found


def _files(site: Site, said: str, tool: str, is_folder: bool | None) -> list[Candidate]:
    paths, _ = site.machine.do(files_called, said, is_folder)
    return [Candidate("/".join(path.split(os.sep)[-2:]), path, tool) for path in paths]


def candidates(site: Site, kind: str, said: str, tool: str) -> list[Candidate]:
    match kind:
        case "file" | "folder" | "file or folder":
            return _files(site, said, tool, {"file": False, "folder": True}.get(kind))
        case "service":
            return _services(site, said, tool)
        case "service or file":
            return _services(site, said, tool) or _files(site, said, tool, False)
        case "container":
            names = [each.name for each in containers(site.machine)]
        case _:
            names = list(dict.fromkeys(each.name for each in site.machine.gauges.busiest(True, MOST_PROCESSES)))
    return [Candidate(name, name, tool) for name in _fitting(said, names)]
