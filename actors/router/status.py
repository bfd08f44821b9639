"""/status: a few lines when all is well, and detail on what is not."""

from actors.common.runtime.actor import FridayActor
from actors.common.runtime.health import describe_actor, mark_of, memory_used, part_name
from actors.common.text.formatting import bold, lines, paragraphs
from actors.common.text.quantities import count, duration, size
from actors.messages import Body, Button, Reply
from supervisors.spec import Health


def _is_well(health: Health) -> bool:
    return health.state == "running" and not health.stuck


def _news_of(health: Health, chat: str) -> Body:
    """Empty if there is nothing to say."""
    facts: list[str] = [] if health.state == "running" else [health.state]
    if health.detail:
        facts.append(health.detail)
    if health.last_error:
        facts.append(f"{count(health.restarts, 'restart')}, last error: {health.last_error}")
    facts += [f"stuck: {what}" for what in health.stuck]
    mark = "" if _is_well(health) else f"{mark_of(vars(health))} "
    return (mark, bold(part_name(health.name, chat)), f": {'; '.join(facts)}") if facts else ()


def status_of_parts(router: FridayActor, chat: str, *, in_full: bool) -> Reply:
    shared, healths = router.shared, router.supervisor.health()
    warnings = [f"⚠️ Not in use: {fault}" for fault in shared.upkeep.faults[:10]]
    if shared.store.fault:
        warnings.append(f"⚠️ Nothing is being saved: {shared.store.fault}.")
    is_well = all(map(_is_well, healths)) and not warnings
    uptime, memory = max(health.uptime for health in healths), memory_used(shared.hosts.link("").keeper_pid)
    heading = lines(
        (
            bold("FRIDAY is well" if is_well else "FRIDAY has trouble"),
            f" · up {duration(uptime)} · memory {size(memory)}",
        ),
        *warnings,
    )
    if in_full:
        return Reply(paragraphs(heading, lines(*(describe_actor(vars(health)) for health in healths))))
    ailing = [_news_of(health, chat) for health in healths if not _is_well(health)]
    well = [health for health in healths if _is_well(health)]
    names = "🟢 " + ", ".join(part_name(health.name) for health in well if "/" not in health.name)
    # A shell or a connection is named only once it has had trouble.
    news = (_news_of(health, chat) for health in well if "/" not in health.name or health.last_error)
    buttons = (Button("Every part", "status", "all"), Button("Recent faults", "own_faults", ""))
    return Reply(
        paragraphs(heading, lines(*ailing), names, lines(*news), "For your machines, see /health and /checks."),
        buttons=(buttons,),
    )
