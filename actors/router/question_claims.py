"""Whether a message answers an open question, and which."""

from collections.abc import Callable, Iterable

from actors.common.runtime import prompts
from actors.common.text.answers import Verdict, is_only_words, reason_for_denying, stands_alone
from actors.messages import Incoming, OpenQuestion, Prompt, Turn
from supervisors.record import record

_PROMPT_OR_QUESTION = (
    "A command and an earlier question are both waiting, so nothing was decided. "
    "Begin with > to answer the command, or use the question's buttons."
)


@record
class Claim:
    """With no prompts and no complaint, it is too early to tell."""

    prompts: tuple[str, ...] = ()
    # Why it decides nothing, although it is meant as an answer.
    complaint: str = ""
    # It is free text that replies to nothing, so it may as well be talk.
    is_doubtful: bool = False


@record
class Candidate:
    """A message, and what is known of it."""

    incoming: Incoming
    verdict: Verdict | None
    # Text that a job could take: plain, or a reply that is no command of FRIDAY's.
    is_free_text: bool
    # Whether the rules understand it, which is worked out only if it matters.
    is_request: Callable[[], bool]
    # Something else in the chat is waiting for an answer too, so only a reply can be meant for a job.
    contested: bool
    # The id of the last message in which a command asks for input.
    newest_prompt: float
    is_in_pane: bool


def claim_on(candidate: Candidate, questions: Iterable[OpenQuestion]) -> Claim | None:
    incoming = candidate.incoming
    here = [question for question in questions if question.is_for(incoming.chat, incoming.turn)]
    gives_reason = candidate.is_free_text and reason_for_denying(incoming.text)
    confirmations = [
        question
        for question in here
        if question.is_confirmation and (candidate.verdict or (gives_reason and question.takes_reasons))
    ]
    may_answer_jobs = candidate.verdict or candidate.is_free_text
    jobs = [question for question in here if not question.is_confirmation and may_answer_jobs]
    if any(question.message is None for question in (*confirmations, *jobs)):
        return Claim()
    if incoming.turn.replied_to is None:
        newest = max((*confirmations, *jobs), key=lambda question: question.asked_at, default=None)
        reports = [job for job in jobs if job.prompt.kind == "report"]
        jobs = [job for job in jobs if job not in reports]
        # An agent's report often ends in a question, which a bare yes may be meant for.
        if candidate.verdict == "approve" and reports and (jobs or (confirmations and newest in reports)):
            return Claim(complaint=prompts.SEVERAL_OPEN)
        answers_approval = candidate.verdict in ("approve", "deny") or gives_reason
        if candidate.is_in_pane and answers_approval and any(job.prompt.approval for job in jobs):
            return Claim(complaint=_PROMPT_OR_QUESTION)
    if meant := _jobs_meant(candidate, jobs):
        if incoming.turn.replied_to is None and len(meant) + len(confirmations) > 1:
            return Claim(complaint=prompts.SEVERAL_OPEN)
        is_aimed = incoming.turn.replied_to is not None or incoming.replied_to_key == meant[0].key
        is_plain = candidate.verdict or not is_only_words(meant[0].prompt, incoming.text)
        return Claim((meant[0].prompt.id,), is_doubtful=not (is_aimed or is_plain))
    return _claim_of_confirmations(candidate, confirmations) if confirmations else None


def _was_asked_before(question: OpenQuestion, turn: Turn) -> bool:
    """Message ids rise within a chat, which no wrong clock can change."""
    return (question.message or 0) < (turn.message or 0)


def _jobs_meant(candidate: Candidate, jobs: list[OpenQuestion]) -> list[OpenQuestion]:
    turn = candidate.incoming.turn
    if turn.replied_to is not None:
        return [job for job in jobs if job.message == turn.replied_to]
    if candidate.contested:
        return []
    return [job for job in jobs if _was_asked_before(job, turn) and _fits(job.prompt, candidate)]


def _fits(prompt: Prompt, candidate: Candidate) -> bool:
    """Whether a message that replies to nothing is meant for a prompt. A request that the rules know is not."""
    cancels = candidate.verdict == "cancel"
    if prompt.approval and cancels:
        return False
    is_talk = not cancels and (candidate.verdict is not None or not candidate.is_request())
    return stands_alone(prompt, candidate.incoming.text, free_text=is_talk)


def _claim_of_confirmations(candidate: Candidate, confirmations: list[OpenQuestion]) -> Claim:
    incoming = candidate.incoming
    meant = [question for question in confirmations if question.key == incoming.replied_to_key] or confirmations
    if incoming.turn.replied_to is not None:
        meant = [question for question in confirmations if question.message == incoming.turn.replied_to]
    if not meant:
        return Claim(complaint="That replies to something that is not an open question. Nothing was decided.")
    is_aimed = incoming.turn.replied_to is not None or any(asked.key == incoming.replied_to_key for asked in meant)
    is_behind_prompt = all((question.message or 0) < candidate.newest_prompt for question in meant)
    if candidate.verdict != "cancel" and is_behind_prompt and not is_aimed:
        return Claim(complaint=_PROMPT_OR_QUESTION)
    if candidate.verdict == "approve" and len(meant) > 1:
        return Claim(
            complaint=f"{len(meant)} questions are open, so I approved none. Use a button, or reply to one of them."
        )
    if candidate.verdict == "approve" and not _was_asked_before(meant[0], incoming.turn):
        return Claim(complaint="You sent that before I asked, so it approves nothing. The question is still open.")
    return Claim(tuple(question.prompt.id for question in meant))
