"""Probes of pages, ports, certificates and hosts."""

import re
import time
from functools import cached_property
from http import HTTPStatus
from urllib.parse import urlsplit

from actors.common.machine.destinations import CONNECT_SECONDS, ssh_command
from actors.common.machine.link import Fault, Unreachable
from actors.common.machine.portable import programs, reaching
from actors.common.machine.programs import output_of
from actors.common.runtime import clock
from actors.common.runtime.time_limit import time_limit
from actors.common.text.formatting import one_line
from actors.common.text.quantities import duration
from actors.common.toolkit.refusal import Refusal
from actors.scheduler.checks.probe import Finding, Probe
from actors.scheduler.triggers.watchers import Readings

_STATUS_NAMES = {status.value: status.phrase for status in HTTPStatus}


def _cause(reached: reaching.Reached, what_to_ignore: str) -> str:
    cause = one_line(reached.trouble, 200)
    is_own_make = reached.is_untrusted and re.search("self.signed|local issuer", cause)
    return f"{cause}. If that is as it should be, add “ignoring its {what_to_ignore}”" if is_own_make else cause


class _AddressProbe(Probe):
    answers_for_hanging = True

    @cached_property
    def address(self) -> tuple[str, int]:
        """One of the owner's hosts may have a name that only ssh knows."""
        parts = urlsplit(f"//{self.condition.subject}")
        host = parts.hostname or ""
        if destination := self.shared.hosts.destinations.get(host):
            ssh, *arguments = ssh_command(self.shared.settings, destination)
            found = re.search(r"(?m)^hostname (\S+)", output_of(ssh, "-G", *arguments))
            host = found[1] if found else host
        return host, parts.port or 443


class UrlProbe(Probe):
    answers_for_hanging = True

    @property
    def deadline(self) -> float:
        return max(super().deadline, self.condition.limit)

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> Finding:
        wanted, label = self.condition, self.condition.label
        words = [each for each in (wanted.detail, wanted.unwanted) if each]
        reached = readings.machine.do(
            reaching.try_page, wanted.subject, self.deadline, words, wanted.status, not wanted.unverified
        )
        status = f"HTTP {reached.status} {_STATUS_NAMES.get(reached.status, '')}".strip()
        if reached.trouble:
            return self.failing(f"{label} is down: {_cause(reached, 'certificate')}.", is_cut_off=reached.is_cut_off)
        if wanted.status and reached.status != wanted.status:
            return self.failing(f"{label} is down: {status}, not {wanted.status}.")
        if not wanted.status and reached.status >= 400:
            return self.failing(f"{label} is down: {status}.")
        if wanted.detail and wanted.detail not in reached.words:
            return self.failing(f"{label} lacks “{wanted.detail}”.")
        if wanted.unwanted and wanted.unwanted in reached.words:
            return self.failing(f"{label} contains “{wanted.unwanted}”.")
        if wanted.limit and reached.millis > 1000 * wanted.limit:
            return self.failing(f"{label} is slow: it took {reached.millis / 1000:.2f} s, over {wanted.limit:g} s.")
        return Finding(
            True, f"{label} is up (HTTP {reached.status} in {reached.millis:.0f} ms).", millis=reached.millis
        )


class PortProbe(_AddressProbe):
    def look(self, now: float, readings: Readings, *, may_tell: bool) -> Finding:
        reached, label = readings.machine.do(reaching.try_port, *self.address, self.deadline), self.condition.label
        if reached.trouble:
            return self.failing(f"{label} is down: {one_line(reached.trouble, 200)}.", is_cut_off=reached.is_cut_off)
        return Finding(True, f"{label} is up.", millis=reached.millis)


class CertificateProbe(_AddressProbe):
    usual_interval = 3600
    answers_for_hanging = False

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> Finding:
        wanted = self.condition
        reached = readings.machine.do(reaching.try_certificate, *self.address, self.deadline, not wanted.unverified)
        if reached.is_untrusted:
            return self.failing(f"{wanted.subject}: {_cause(reached, 'issuer')}.")
        if reached.trouble:
            return self.blind(one_line(reached.trouble, 200))
        left = reached.valid_until - now
        end = clock.spelled(min(max(reached.valid_until, 0), 2e11), clock.owners_zone(self.shared))
        if left < wanted.limit:
            return self.failing(f"The {wanted.label} expires in {duration(max(left, 0))}, on {end}.", is_certain=True)
        return Finding(True, f"The {wanted.label} is valid until {end}.", millis=reached.millis)


class HostProbe(Probe):
    """One of the owner's hosts is asked over its link. Any other is pinged."""

    @property
    def deadline(self) -> float:
        return max(super().deadline, CONNECT_SECONDS + 1) if self._is_owners else super().deadline

    @property
    def _is_owners(self) -> bool:
        return bool(self.shared.hosts.named(self.condition.subject))

    answers_for_hanging = True

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> Finding:
        name, began = self.condition.subject, time.monotonic()
        trouble = self._over_link() if self._is_owners else self._ping(readings)
        if trouble:
            return self.failing(f"Host {name} is unreachable: {trouble.rstrip('.')}.", is_cut_off=True)
        return Finding(True, f"Host {name} is reachable.", millis=1000 * (time.monotonic() - began))

    def _over_link(self) -> str:
        check_time = time_limit(self.deadline, f"no answer in {self.deadline:g} s")
        host = self.shared.hosts.known(self.condition.subject)
        try:
            self.shared.machine(host, "/", check_time).do(programs.is_root)
        except Unreachable as error:
            return (
                ""
                if error.down.fault is Fault.PLAIN_ONLY
                else error.down.cause.removeprefix(f"I cannot reach {host}: ")
            )
        except Refusal as refusal:
            return str(refusal)
        return ""

    def _ping(self, readings: Readings) -> str:
        seconds = max(int(min(self.deadline, 5)), 1)
        command = ["ping", "-n", "-c", "1", "-w", str(seconds), self.condition.subject]
        pinged = readings.machine.do(programs.attempt, command, seconds + 1)
        if "not permitted" in pinged.errors:
            raise Refusal("ping is not permitted")
        return (one_line(pinged.errors, 200) or "no answer to a ping") if pinged.status else ""
