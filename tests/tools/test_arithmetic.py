import contextlib
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.common.text.numbers import with_digits
from actors.common.toolkit.refusal import Refusal
from actors.tools.arithmetic import evaluate

ANSWERS = {
    "847 * 23": "19481", "2^10": "1024", "2**3**2": "512", "-2^2": "-4", "2^-2": "0.25", "0.1+0.2": "0.3",
    "1/3": "0.333333333333", "2^100": str(2**100), "10 % 3": "1", "15% of 80": "12", "200 + 10%": "220",
    "30% off 235": "164.5", "an 18 percent tip on 20 dollars": "3.6", "18 percent of $2,500": "450",
    "5 is what percent of 20": "25", "two hundred and five times three": "615", "1.5 million / 3": "500000",
    "three quarters of one sixth": "0.125", "square root of 144": "12", "sqrt 2": "1.41421356237", "sqrt(9)+7": "10",
    "10 to the 12th power": "1000000000000", "2 to the power of 5": "32", "3 squared": "9", "8 factorial": "40320",
    "subtract 100 from 12": "-88", "how many times does 8 go into 2000": "250", "7 x 7": "49", "2(3+4)": "14",
    "sin(pi)": "0", "sin 30 degrees": "0.5", "1000*1.0001^36500": "38467.6455311", "average of 1, 2 and 6": "3",
    "5-6=": "-1", "12345678901234567890.5 + 1": "12345678901234567891.5", "1e3 + 1": "1001",
}  # fmt: skip


def test_answers():
    assert {text: evaluate(text) for text in ANSWERS} == ANSWERS


@pytest.mark.parametrize(
    "text, cause",
    [
        *[(text, "digits") for text in ("9^9^9", "99999!", "1e999999999", "(10^2000)*(10^2000)")],
        ("1/0", "zero"), ("sqrt(-1)", "real numbers"), ("1,5 + 1", "comma"), ("(1+2", "bracket"),
        ("(" * 200 + "1", "nested"), ("__import__('os')", "cannot read"), ("2 +", "unfinished"),
    ],
)  # fmt: skip
def test_refusals(text, cause):
    with pytest.raises(Refusal, match=cause):
        evaluate(text)


SUMS = st.recursive(
    st.integers(0, 999).map(lambda n: (str(n), Fraction(n))),
    lambda sums: st.tuples(sums, st.sampled_from("+-*"), sums).map(
        lambda t: (
            f"({t[0][0]} {t[1]} {t[2][0]})",
            {"+": t[0][1] + t[2][1], "-": t[0][1] - t[2][1], "*": t[0][1] * t[2][1]}[t[1]],
        )
    ),
    max_leaves=12,
)


@given(SUMS)
def test_whole_numbers_are_exact(case):
    assert evaluate(case[0]) == str(case[1])


@given(st.lists(st.sampled_from([*"0129.+-*/^%!()e,", "pi", "sqrt", " mod ", "ln", "half", " of "])).map("".join))
def test_any_text_gives_a_number_or_a_refusal(text):
    with contextlib.suppress(Refusal):
        assert Fraction(evaluate(text)) is not None


def test_spoken_numbers():
    spoken = (
        "twenty-one, seven fifteen, a hundred and two, two million three thousand five, one point two five, someone"
    )
    assert with_digits(spoken) == "21, 7 15, 102, 2003005, 1.25, someone"
