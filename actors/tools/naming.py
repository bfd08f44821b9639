"""Finding what the owner's word for a file, service or process stands for."""

from actors.common.runtime.task import Task
from actors.common.text.formatting import clip, fail, visible
from actors.common.toolkit.tool import BY_OWNERS_WORD, Reach, tool
from actors.messages import READS_FILES, Reply, Step, Suggestion

MOST_OFFERED = 6


@tool(
    READS_FILES,
    "Find what a name stands for",
    action="Look for {said}",
    reach=Reach.ANY_HOST,
    origins=BY_OWNERS_WORD,
    audited=False,
)
def find_named(task: Task, *, kind: str, said: str, tool: str, argument: str) -> Reply:
    """For the router. Each suggestion is the tool to call, and that argument as it should be."""
    from actors.tools.candidates import candidates

    found = candidates(task, kind, said, tool)
    if not found:
        return fail(f"I found no {'service or container' if kind == 'service' else kind} like “{said}”.")
    suggestions = tuple(
        Suggestion(clip(visible(each.label), 60), (Step(each.tool, {argument: each.value}),))
        for each in found[:MOST_OFFERED]
    )
    more = f" These are the first {MOST_OFFERED}; say more of its name for others." if found[MOST_OFFERED:] else ""
    return Reply((f"Which one do you mean by “{said}”?{more}",), suggestions=suggestions)
