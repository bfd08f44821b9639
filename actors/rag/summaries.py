"""A summary by the model that covers the whole document: its parts first, then those together."""

from actors.common.runtime.task import Task
from actors.common.toolkit.refusal import Refusal
from actors.messages import AGENT, Compose

MOST_SECTIONS = 400


def summarise(task: Task, name: str, sections: list[str], length: int, request: str) -> str:
    if len(sections) > MOST_SECTIONS:
        raise Refusal(
            f"{name} would take {len(sections):,} calls to the model, "
            f"and my limit is {MOST_SECTIONS}. Ask about a part."
        )
    while len(sections) > 1:
        merged = [""]
        for number, section in enumerate(sections, 1):
            task.progress(f"📖 {name}: part {number} of {len(sections)}")
            instruction = "Summarise this part of a document in under 120 words. Keep names, figures and [places]."
            note = task.request(AGENT, Compose(instruction, section))
            # At most a third of a section, so that each round is shorter than the last.
            note = note.encode(errors="replace")[: length // 3].decode(errors="ignore")
            if len((merged[-1] + note).encode()) > length:
                merged.append("")
            merged[-1] += note + "\n"
        sections = merged
    instruction = f"That covers all of {name}. Briefly, citing pages or headings, answer the owner's request: {request}"
    return task.request(AGENT, Compose(instruction, sections[0], stream=True))
