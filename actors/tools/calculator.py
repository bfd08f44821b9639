"""Sums, bills and units."""

import re

from actors.common.runtime.task import Task
from actors.common.text.formatting import code
from actors.common.text.numbers import with_digits
from actors.common.toolkit.phrases import Arguments, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, tool
from actors.messages import NO_EFFECTS, Reply, Subject
from actors.tools import readers
from actors.tools.actor import workers_of
from supervisors.worker import JobFailed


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
    reader=readers.calculate,
)
def calculate(task: Task, *, expression: str) -> Reply:
    from actors.tools.arithmetic import evaluate

    result = evaluate(expression)
    return Reply((f"{expression.rstrip('= ')} = ", code(result)), subjects=(Subject("number", result),))


_IS_AMERICAN = {"cup", "pint", "quart", "gallon", "fluid_ounce"}
_MONEY = r"[$€£]?(?P<amount>\d{1,9}(?:\.\d\d?)?)(?: ?(?:[$€£]|dollars|euros|pounds|quid|bucks))?"
_PEOPLE = r"(?P<people>\d{1,4}|two|three|four|five|six|seven|eight|nine|ten)"


@tool(
    NO_EFFECTS,
    "Split a bill, with a tip in percent",
    while_locked=True,
    example="split 84.50 between 4 with a 10% tip",
    asks={"amount": "How much is the bill?", "people": "Between how many people?"},
    phrases=(
        phrase(
            rf"split (?:(?:an?|the) )?(?:bill (?:of )?)?{_MONEY}(?: bill)? (?:(?:between|among|by|for|in) )?{_PEOPLE}"
            r"(?: people| ways| of us)?(?: (?:with|plus) (?:an? )?(?P<tip>\d\d?(?:\.\d)?) ?(?:%|percent)(?: tip)?)?",
            lambda args: {**args, "people": with_digits(args["people"].lower())},
        ),
    ),
    reader=readers.split_bill,
)
def split_bill(task: Task, *, amount: float, people: int, tip: float = 0) -> Reply:
    if not (0 < amount < 1e12 and 0 < people <= 10_000 and 0 <= tip <= 100):
        raise Refusal("That needs an amount above 0, up to 10,000 people, and a tip of up to 100%.")
    cents = round(round(amount * 100) * (100 + tip) / 100)
    share, paying_more = divmod(cents, people)
    total = f"{cents / 100:.2f}" + (f" with a {tip:g}% tip" if tip else "")
    uneven = f", except for {paying_more} of you at {(share + 1) / 100:.2f}" if paying_more else ""
    each = f"{share / 100:.2f}"
    return Reply((f"{total}, between {people}: ", code(each), f" each{uneven}."), subjects=(Subject("number", each),))


def _if_units(args: Arguments) -> Arguments | None:
    from actors.tools.unit_names import quantity_in, unit_named

    quantity = f"1 {args.pop('single')}" if "single" in args else args["quantity"]
    return {**args, "quantity": quantity} if quantity_in(quantity) and unit_named(args["unit"]) else None


@tool(
    NO_EFFECTS,
    "Convert between units",
    hint='Convert between units. quantity: "5 miles". unit: "km"',
    while_locked=True,
    example="5 miles in km",
    asks={"quantity": "What shall I convert?", "unit": "To which unit?"},
    phrases=(
        phrase(
            r"(?:convert |what is |how (?:much|far|long) is )?(?P<quantity>.{1,40}) (?:to|in|into) (?P<unit>.{1,30})",
            _if_units,
        ),
        phrase(
            r"how many (?P<unit>.{1,30}?) (?:are there in|are in|is in|in|is|are)"
            r" (?:an? (?P<single>\w+)|(?P<quantity>.{1,40}))",
            _if_units,
        ),
    ),
    continues=lambda last, said: _if_units({**last, "unit": re.sub(r"(?i)^(?:in|to) ", "", said)}),
    reader=readers.convert_units,
)
def convert_units(task: Task, *, quantity: str, unit: str) -> Reply:
    from actors.tools.unit_names import quantity_in, unit_named

    parts = quantity_in(quantity[:200], any_unit=True)
    if not parts or len(unit) > 40:
        raise Refusal("Give an amount and its unit, like “5 miles”, and the unit that you want.")
    try:
        result, names = workers_of(task).converter.call(task, "convert", 20, parts=parts, unit=unit_named(unit) or unit)
    except JobFailed as error:
        raise Refusal(str(error)) from None
    note = "\nThose are US measures; say “imperial pints” for British ones." if _IS_AMERICAN.intersection(names) else ""
    return Reply((f"{quantity} = ", code(result), f" {unit}{note}"), subjects=(Subject("number", result),))
