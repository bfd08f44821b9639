"""What a request seems to mean."""

from actors.messages import Step
from supervisors.record import record


@record
class Guess:
    """`sure` is what was meant, in order. Without it, `likely` are the things that may have been."""

    sure: tuple[Step, ...] = ()
    likely: tuple[Step, ...] = ()
    # The weighty words that the likeliest makes no use of.
    left_out: tuple[str, ...] = ()
