"""Sums in symbols or words. Exact wherever the answer is a ratio of whole numbers."""

import math
import re
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction

from actors.common.text.numbers import with_digits
from actors.common.toolkit.refusal import Refusal
from supervisors.record import record

LONGEST_EXPRESSION = 1000
DEEPEST = 60
MOST_DIGITS = 3000
_MOST_BITS = int(MOST_DIGITS * math.log2(10))

_N = r"(?:\d[\d.]*|\([^()]*\))"
_PARTS = {
    "half": 2,
    "halve": 2,
    "third": 3,
    "quarter": 4,
    "fourth": 4,
    "fifth": 5,
    "sixth": 6,
    "eighth": 8,
    "tenth": 10,
}
_ORDINALS = "second third fourth fifth sixth seventh eighth ninth tenth"
_WORDS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(?<=\d),(?=\d{3}\b)|[$€£]|\b(?:dollars?|euros?|pounds?|the|an?(?= \d))\b|=\s*$", ""),
    (r"\s+", " "),
    (r"(\d[\d.]*) (thousand|million|billion)", lambda m: f"({m[1]}*1{'000' * ('tmb'.index(m[2][0]) + 1)})"),
    (rf"to ({'|'.join(_ORDINALS.split())})(?: power)?", lambda m: f"^{_ORDINALS.split().index(m[1]) + 2}"),
    (rf"(?:(\d+) |\ba )?\b({'|'.join(_PARTS)})s?\b", lambda m: f"({m[1] or 1}/{_PARTS[m[2]]})"),
    (r" ?per ?cent\b", "%"),
    (rf"({_N}) ?% off(?: of)? ({_N})", r"\2-\1%"),
    (r"% tip (?:on|for|of)", "% of"),
    (rf"({_N}) (?:is what|as a)% of ({_N})", r"100*\1/\2"),
    (rf"what% of ({_N}) is ({_N})", r"100*\2/\1"),
    (rf"^ ?(?:subtract|take(?: away)?) ({_N}) from ({_N})", r"\2-\1"),
    (rf"^ ?(?:add(?: up)?|sum of) ({_N}) (?:and|to) ({_N})", r"\1+\2"),
    (rf"^ ?(?:multiply|product of) ({_N}) (?:by|and|times|with) ({_N})", r"\1*\2"),
    (rf"^ ?divide ({_N}) by ({_N})", r"\1/\2"),
    (rf"^ ?how many times (?:does|can|will) ({_N}) (?:go|fit) into ({_N})", r"\2/\1"),
    (rf"^ ?(?:difference between) ({_N}) and ({_N})", r"abs(\1-\2)"),
    (
        r"^ ?(?:average|mean) of ([\d., and]+)$",
        lambda m: "({})/{}".format("+".join(n := re.findall(r"[\d.]+", m[1])), len(n)),
    ),
    (r"^ ?(?:add(?: up)?|sum(?: of)?) (?=.* (?:and|plus|\+) )", ""),
    (rf"factorial of ({_N})", r"\1!"),
    (r"(?:raised )?to (?:power of|power) |\*\*", "^"),
    (r"(?:raised )?to (\d+)(?:st|nd|rd|th)?(?: power)|to (\d+)(?:st|nd|rd|th)", lambda m: f"^{m[1] or m[2]}"),
    (r"square root(?: of)?|√", " sqrt "),
    (r"cubed? root(?: of)?", " cbrt "),
    (r"\b(log|ln|sin|cos|tan|sqrt) of", r"\1"),
    (r"\bsquared\b|²", "^2"),
    (r"\bcubed\b|³", "^3"),
    (r"\bfactorial\b(?! ?\()", "!"),
    (r"\b(?:plus|added to)\b", "+"),
    (r"\b(?:minus|negative|less|take away)\b|[−–]", "-"),
    (r"\b(?:times|multiplied by|of)\b|[×·]|(?<![a-z])x(?![a-z])", "*"),
    (r"\b(?:divided by|over)\b|÷", "/"),
    (r"\bmod(?:ulo)?\b|%(?= ?[\d(])", " mod "),
    (r"\bdegrees?\b|°", "*pi/180"),
)
_TOKEN = re.compile(r"\s*(?:((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)|([a-z]+\d*|\S))", re.ASCII)
_CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "sqrt": math.sqrt, "cbrt": math.cbrt, "ln": math.log, "log": math.log10, "log2": math.log2, "log10": math.log10,
    "exp": math.exp, "sin": math.sin, "cos": math.cos, "tan": math.tan,
}  # fmt: skip
_EXACT_FUNCTIONS: dict[str, Callable[[Fraction], Fraction | int]] = {
    "abs": abs, "floor": math.floor, "ceil": math.ceil, "round": lambda value: math.floor(value + Fraction(1, 2)),
}  # fmt: skip


class NotArithmetic(Refusal):
    """The text is no sum at all, as opposed to one that has no answer."""


@record
class _Value:
    number: Fraction
    # "200 + 10%" adds a tenth of 200.
    percent: bool = False


def _bounded(number: Fraction) -> Fraction:
    _check_size(max(number.numerator.bit_length(), number.denominator.bit_length()))
    return number


def _check_size(bits: float) -> None:
    if bits > _MOST_BITS:
        raise Refusal(f"That has over {MOST_DIGITS:,} digits, which is more than I work with.")


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = [number or other for number, other in _TOKEN.findall(text)][::-1]
        self._depth = 0
        self.approximate = False

    def whole(self) -> Fraction:
        value = self._sum()
        if self._tokens:
            raise NotArithmetic(f"I cannot read that as a sum: it goes wrong at “{self._tokens[-1]}”.")
        return value.number

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else None

    def _inexact(self, function: Callable[..., float], *operands: Fraction) -> _Value:
        self.approximate = True
        try:
            return _Value(Fraction(function(*map(float, operands))))
        except ValueError:
            raise Refusal("That has no answer among the real numbers.") from None

    def _sum(self) -> _Value:
        total = self._product()
        while sign := self._take("+", "-"):
            term = self._product()
            amount = total.number * term.number if term.percent and not total.percent else term.number
            total = _Value(
                _bounded(total.number + amount if sign == "+" else total.number - amount),
                total.percent and term.percent,
            )
        return total

    def _product(self) -> _Value:
        value = self._signed()
        while operator := self._take("*", "/", "mod") or ("*" if self._tokens[-1:] in (["("], ["pi"], ["π"]) else None):
            left, right = value.number, self._signed().number
            value = _Value(
                _bounded(left * right if operator == "*" else left / right if operator == "/" else left % right)
            )
        return value

    def _signed(self) -> _Value:
        self._depth += 1
        if self._depth > DEEPEST:
            raise Refusal(f"That is nested more than {DEEPEST} deep.")
        if sign := self._take("-", "+"):
            value = self._signed()
            value = _Value(-value.number, value.percent) if sign == "-" else value
        else:
            value = self._suffixed()
            if self._take("^"):
                value = self._power(value.number, self._signed().number)
        self._depth -= 1
        return value

    def _power(self, base: Fraction, exponent: Fraction) -> _Value:
        digits = math.log2(max(abs(base.numerator), base.denominator)) * abs(exponent)
        # Compound interest has an enormous exact answer and a modest value.
        if exponent.denominator != 1 or (digits > _MOST_BITS and Fraction(1, 2) < abs(base) < 2):
            return self._inexact(math.pow, base, exponent)
        _check_size(digits)
        return _Value(base**exponent.numerator)

    def _suffixed(self) -> _Value:
        value = self._atom()
        while suffix := self._take("%", "!"):
            if suffix == "%":
                value = _Value(value.number / 100, percent=True)
            elif value.number.denominator != 1 or value.number < 0 or self._take("!"):
                raise Refusal("A factorial needs a whole number, zero or more, and a single “!”.")
            else:
                _check_size(math.lgamma(value.number + 1) / math.log(2))
                value = _Value(Fraction(math.factorial(value.number.numerator)))
        return value

    def _atom(self) -> _Value:
        if not self._tokens:
            raise NotArithmetic("That sum is unfinished.")
        token = self._tokens.pop()
        if token == "(":
            value = self._sum()
            if not self._take(")"):
                raise NotArithmetic("A bracket is not closed.")
            return _Value(value.number)
        if token in _CONSTANTS:
            return self._inexact(lambda: _CONSTANTS[token])
        if token in _FUNCTIONS or token in _EXACT_FUNCTIONS:
            operand = (self._atom() if self._tokens[-1:] == ["("] else self._signed()).number
            if token in _EXACT_FUNCTIONS:
                return _Value(Fraction(_EXACT_FUNCTIONS[token](operand)))
            value = self._inexact(_FUNCTIONS[token], operand)
            # The sine of pi is 1e-16 only because pi was rounded.
            return (
                _Value(Fraction(0))
                if token in ("sin", "cos", "tan") and abs(value.number) < 1e-15 < abs(operand)
                else value
            )
        if not re.match(r"\.?\d", token, re.ASCII):
            raise NotArithmetic(f"I cannot read that as a sum: it goes wrong at “{token}”.")
        _check_size(abs(int(token.partition("e")[2] or 0)) * 3.3)
        return _Value(Fraction(token))


def in_symbols(text: str) -> str:
    text = with_digits(text.lower())
    for pattern, replacement in _WORDS:
        text = re.sub(pattern, replacement, text)
    return re.sub(r"(\d[\d.]*) ?\*pi/180", r"(\1*pi/180)", " ".join(text.split()))


def evaluate(text: str) -> str:
    if len(text) > LONGEST_EXPRESSION:
        raise Refusal(f"A sum can be at most {LONGEST_EXPRESSION} characters.")
    if re.search(r"\d,(?!\d{3}\b)\d|\b0,\d|\d{4},\d|\.\d+,\d", text):
        raise Refusal("I cannot tell what that comma means. Write decimals with a point: 1.5, not 1,5.")
    parser = _Parser(in_symbols(text))
    try:
        number = parser.whole()
    except ZeroDivisionError:
        raise Refusal("That divides by zero.") from None
    except OverflowError:
        raise Refusal("That is too large to work out.") from None
    if number.denominator == 1 and not parser.approximate:
        return str(number)
    top, bottom = Decimal(number.numerator), Decimal(number.denominator)
    decimal = Context(prec=40).divide(top, bottom).normalize(Context(prec=40))
    if parser.approximate or Fraction(decimal) != number:
        decimal = Context(prec=max(12, min(decimal.adjusted() + 3, 15))).normalize(decimal)
    return format(decimal, "f" if -10 < decimal.adjusted() < 15 or Fraction(decimal) == number != int(number) else "g")
