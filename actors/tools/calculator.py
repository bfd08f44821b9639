"""The calculator."""

import re

from actors.common.runtime.task import Task
from actors.common.text.formatting import code, say
from actors.common.toolkit.phrases import Arguments, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, tool
from actors.messages import NO_EFFECTS, Reply


def _if_a_sum(args: Arguments) -> Arguments | None:
    from actors.tools.arithmetic import NotArithmetic, evaluate, in_symbols

    symbols = in_symbols(args["expression"])
    dated = re.fullmatch(r"\d+([-/])\d+\1\d+|\d{3}-\d{4}", symbols)
    if dated or not re.search(r"\d", symbols) or not re.search(r"[\d)%] ?[-+*/^!(]|[a-z]", symbols):
        return None
    try:
        evaluate(args["expression"])
    except NotArithmetic:
        return None
    except Refusal:
        # A sum with no answer is still a sum, unless it failed before its words were looked at.
        return None if re.search(r"[a-z]{5}|, ", symbols) else args
    return args


@tool(
    NO_EFFECTS,
    "Work out a sum",
    fits_fragments=True,
    offer=Offer.IF_ROOM,
    while_locked=True,
    command="calc <sum>",
    example="calculate 847 * 23",
    asks={"expression": "What shall I work out?"},
    phrases=(
        phrase(
            r"(?:(?:what is|what does|what are|what|how much is|calculate|calc"
            r"|compute|solve|evaluate|work out|figure out|find|give me) )?"
            r"(?:the (?:answer|result|solution|value|total) (?:to|of|for) |do (?:you|i|we) get (?:if|when) "
            r"(?:you|i|we) )?(?P<expression>.+?)(?: is| equals?| equal to| come to| make)?(?: what)?",
            _if_a_sum,
        ),
        phrase(
            r"calculate(?: something)?|(?:(?:do|solve|solving|help) )*(?:me )?(?:with )?"
            r"(?:an? |some |my |this )?(?:maths?(?: problem| question| equation)?|calculation|arithmetic)"
        ),
    ),
)
def calculate(task: Task, *, expression: str) -> Reply:
    from actors.tools.arithmetic import evaluate

    return say(f"{expression.rstrip('= ')} = ", code(evaluate(expression)))
