"""A summary by the model that covers the whole document: its parts first, then those together."""

import re

from actors.common.runtime.task import Task
from actors.common.toolkit.refusal import Refusal
from actors.messages import AGENT, Compose

MOST_SECTIONS = 400
_DOCUMENT = (
    r"(?:(?:this|that|the|these|my|both)(?: whole| entire| attached)?(?: (?:file|doc|document|pdf|sheet"
    r"|spreadsheet|deck|slide|presentation|picture|photo|text|report|paper|article|contract|thing)s?)?"
    r"|it|them|everything|\S+\.\w{2,4})"
)
_WANTED = re.compile(
    r"(?i)(?:(?:please|can|could|would|you|give|write|make|me|i"
    r"|need|want|an?|the|what|are|is|short|brief|quick|briefly) )*"
    rf"(?:summar(?:y|i[sz]e)|tl;?dr|overview|gist|main points|key points)(?: (?:of |in |from )?{_DOCUMENT})?"
    r"(?:,? (?:please|briefly|for me|(?:in|as|with) (?!the |page|section|slide)[\w -]{1,40}))*\W*"
    rf"|what(?:'s| is| does| are) (?:in )?{_DOCUMENT}(?: about| say| contain)?\W*"
)


def wants_summary(question: str) -> bool:
    return bool(_WANTED.fullmatch(question.strip()))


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
