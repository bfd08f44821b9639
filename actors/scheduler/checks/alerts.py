"""The messages about incidents."""

from collections.abc import Iterable

from actors.common.machine.hosts import tag_of
from actors.common.text.formatting import bold, clip, in_rows, italic, lines, one_line, pre
from actors.common.text.quantities import count, duration
from actors.common.text.redaction import Redactor
from actors.messages import Body, Button, Keyboard
from actors.scheduler.checks.check import Check

MOST_LISTED = 20
MANY = 3
_OWN_NETWORK = "All that I check over the network is failing, so the cause may be this machine's own connection."


def sentence(check: Check, redact: Redactor) -> Body:
    """What its last look found."""
    assert check.finding
    name = check.trigger.setting.name
    return (bold(f"{name}: ") if name else "", redact.strictly(check.finding.text))


def host_label(check: Check) -> Body:
    return ("🖥 ", bold(check.trigger.host)) if check.trigger.host else ()


def buttons_for(check: Check) -> Keyboard:
    buttons = []
    culprits = (check.new_culprits or check.culprits) if check.probe.restart_tool else ()
    for name in culprits[:MANY]:
        which, choice = f" {clip(name, 24)}" if culprits[1:] else "", f"{check.id} {tag_of(name)}"
        buttons += [(f"📜 Logs{which}", f"logs {choice}"), (f"🔄 Restart{which}", f"restart {choice}")]
    buttons += [("🔍 Check now", f"look {check.id}"), ("🔕 Mute 1 h", f"mute {check.id}")]
    return in_rows([Button(label, "check_action", choice) for label, choice in buttons], 2)


def _lasted(check: Check) -> str:
    return duration(max(check.incident.changed_at - check.incident.raised_at, 1))


def _one_down(check: Check, redact: Redactor) -> Body:
    assert check.finding
    mended = f"🟢 No longer failing: {', '.join(check.mended)}." if check.mended else None
    if mended and not check.new_culprits:
        return lines(host_label(check), mended, ("Still: ", *sentence(check, redact)))
    calm = check.incident.calm_needed(check.probe.patience)
    is_flapping = calm and check.incident.relapses
    return lines(
        host_label(check),
        ("🔴 ", *sentence(check, redact)),
        pre(clip(check.finding.data, 2000)),
        mended,
        None if check.finding.is_blind else check.trigger.setting.message or None,
        italic(f"It comes and goes, so it counts as mended only after {duration(calm)}.") if is_flapping else None,
    )


def _one_up(check: Check, redact: Redactor) -> Body:
    unwatched = check.incident.unwatched
    lasted = f"The incident lasted {_lasted(check)}."
    if check.incident.culprits == []:
        lasted = f"I can check it again, after {_lasted(check)}."
    elif unwatched >= 1:
        lasted = f"The incident lasted up to {_lasted(check)}; I was not running for {duration(unwatched)} of that."
    return lines(host_label(check), ("🟢 ", *sentence(check, redact)), lasted)


def _row(check: Check, redact: Redactor) -> str:
    assert check.finding
    setting = check.trigger.setting
    parts = [f"[{check.trigger.host}]" if check.trigger.host else "", f"{setting.name}:" if setting.name else ""]
    parts.append(one_line(redact.strictly(check.finding.text), 160))
    if not check.incident.is_down:
        parts.append(f"After {'up to ' if check.incident.unwatched >= 1 else ''}{_lasted(check)}.")
    elif not check.finding.is_blind:
        parts.append(one_line(setting.message, 100))
    return "• " + " ".join(filter(None, parts))


def _is_own_network(everything: Iterable[Check]) -> bool:
    kinds = ("url", "port", "host")
    from_here = [each.finding for each in everything if each.probe.condition.kind in kinds and not each.trigger.host]
    return len(from_here) >= MANY and all(finding and finding.is_cut_off for finding in from_here)


def alert(checks: list[Check], everything: Iterable[Check], redact: Redactor) -> tuple[Body, Keyboard]:
    """For checks that have all gone down, or all come up."""
    first, is_down = checks[0], checks[0].incident.is_down
    # Two checks may have found the very same thing.
    if len({_row(check, redact) for check in checks}) == 1:
        return (_one_down(first, redact), buttons_for(first)) if is_down else (_one_up(first, redact), ())
    rows = [_row(check, redact) for check in checks[:MOST_LISTED]]
    more = f"… and {len(checks) - MOST_LISTED} more." if checks[MOST_LISTED:] else None
    if not is_down:
        return lines(f"🟢 {count(len(checks), 'check')} pass again:", *rows, more), ()
    hint = italic(_OWN_NETWORK) if _is_own_network(everything) else None
    each = [
        Button(one_line(redact.strictly(check.trigger.label), 30), "check_action", f"look {check.id}")
        for check in checks[:6]
    ]
    shared = (Button("📋 All checks", "checks", ""), Button("🔕 Mute all 1 h", "check_action", "mute 0"))
    return lines(f"🔴 {count(len(checks), 'check')} are failing:", *rows, more, hint), (*in_rows(each, 2), shared)
