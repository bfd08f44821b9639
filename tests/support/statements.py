"""Seeded bank statements and workbooks, with questions whose true answers are worked out from the payments alone."""

import csv
import io
import random
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

import openpyxl

from tests.support.asking import TODAY

SHOPS = {
    "tesco": (["TESCO STORES 2231", "Tesco Express", "TESCO.COM*8841"], "Groceries"),
    "lidl": (["LIDL SAGT DANKE", "Lidl 0442"], "Groceries"),
    "netflix": (["NETFLIX.COM"], "Leisure"),
    "best buy": (["BEST BUY #1043"], "Household"),
    "café müller": (["Café Müller, Mitte"], "Leisure"),
    "shell": (["SHELL LEEDS", "SHELL 7; FUEL"], "Transport"),
    "sainsbury's": (["SAINSBURYS S/MKT"], "Groceries"),
}
# Date, description, category, amount, out, in, balance, marker; the marks for out and in; the salary.
LANGUAGES = [
    ("Date|Description|Category|Amount|Paid out|Paid in|Balance|Type", "Debit|Credit", "ACME LTD SALARY"),
    ("Posting Date|Payee|Category|Amount|Withdrawals|Deposits|Running Bal.|Dr/Cr", "DR|CR", "PAYROLL ACME"),
    ("Transaction Date|Narrative|Category|Value|Debit Amount|Credit Amount|Balance|D/C", "D|C", "Wages"),
    ("Buchungstag|Verwendungszweck|Kategorie|Betrag|Soll|Haben|Saldo|S/H", "S|H", "Gehalt ACME GmbH"),
    ("Date opération|Libellé|Catégorie|Montant|Débit|Crédit|Solde|Sens", "Débit|Crédit", "VIR SALAIRE"),
    ("Fecha|Concepto|Categoría|Importe|Cargo|Abono|Saldo|Tipo", "Cargo|Abono", "NOMINA ACME"),
    ("Datum|Omschrijving|Categorie|Bedrag|Af|Bij|Saldo|Af Bij", "Af|Bij", "Salaris"),
]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%d %b %Y", "%b %d, %Y", "%d-%b-%y", "%Y%m%d"]
DATES += ["%Y-%m-%dT09:30:00Z", "%d/%m/%Y 14:05", "%m/%d/%y"]
NUMBERS = [(",", "."), ("", "."), (".", ","), ("", ","), (" ", ","), ("'", ".")]
SIGNS = ["minus", "trailing minus", "brackets", "two columns", "two signed columns", "marker", "suffix", "card"]


@dataclass
class Payment:
    day: date
    text: str
    shop: str
    category: str
    # Negative for money out.
    amount: Decimal
    balance: Decimal = Decimal(0)


def payments(pick, salary, is_card):
    start = date(2025, 9, 1) + timedelta(pick.randrange(400))
    days = sorted(
        start + timedelta(pick.randrange((date.fromisoformat(TODAY) - start).days)) for _ in range(pick.randint(12, 90))
    )
    made, balance = [], Decimal(pick.randrange(900_000)) / 100
    for number, day in enumerate(days):
        shop = pick.choice(list(SHOPS))
        amount = Decimal(pick.choice([pick.randrange(99, 9000), pick.randrange(9000, 260_000)])) / 100
        payment = Payment(day, pick.choice(SHOPS[shop][0]), shop, SHOPS[shop][1], -amount)
        if number % 9 == 2:
            payment = Payment(day, "PAYMENT - THANK YOU" if is_card else salary, "", "Transfers", amount + 1500)
        elif pick.random() < 0.05:
            payment.amount = amount
        balance += payment.amount
        payment.balance = balance
        made.append(payment)
    return made


def money_cells(signs, amount, write, marks):
    size, is_out = write(abs(amount)), amount < 0
    if isinstance(size, str) and signs in ("trailing minus", "brackets", "suffix"):
        out = {"trailing minus": f"{size}-", "brackets": f"({size})", "suffix": f"{size} DR"}[signs]
        return [out if is_out else f"{size} CR" if signs == "suffix" else size]
    if signs.startswith("two"):
        return [write(amount) if "signed" in signs else size, ""] if is_out else ["", size]
    if signs == "marker":
        return [size, marks[0] if is_out else marks[1]]
    return [write(-amount if signs == "card" else amount)]


def statement(seed):
    """A file's name and content, and the payments in it."""
    pick = random.Random(seed)
    labels, marks, salary = pick.choice(LANGUAGES)
    day, text, category, amount, out, into, balance, marker = labels.split("|")
    signs, is_workbook = pick.choice(SIGNS), pick.random() < 0.3
    made, date_format, (groups, point) = (
        payments(pick, salary, signs == "card"),
        pick.choice(DATES),
        pick.choice(NUMBERS),
    )
    unit, has_balance = pick.choice(["{}", "{}", "£{}", "{} €", "{} EUR"]), signs != "card" and pick.random() < 0.6

    def write(value):
        if is_workbook:
            return float(value)
        return "-" * (value < 0) + unit.format(f"{abs(value):,.2f}".translate({44: groups, 46: point}))

    money = [out, into] if signs.startswith("two") else [amount, marker] if signs == "marker" else [amount]
    header = [day, text, category, *money, *[balance] * has_balance]
    order = pick.sample(range(len(header)), len(header)) if pick.random() < 0.3 else range(len(header))

    def rows(listed):
        preamble = pick.choice(
            [
                [],
                [["Statement of account"], []],
                [["Account:", "12345678"], ["Balance:", write(made[-1].balance)], []],
                [["Account", "Current"], ["From", f"{made[0].day}", "To", f"{made[-1].day}"]],
                [
                    ["Account", "Currency", "Opening balance", "Closing balance"],
                    ["0042", "EUR", write(5), write(9)],
                    [],
                ],
            ]
        )
        body = [
            [
                each.day if is_workbook else each.day.strftime(date_format),
                each.text,
                each.category,
                *money_cells(signs, each.amount, write, marks.split("|")),
                *[write(each.balance)] * has_balance,
            ]
            for each in listed
        ]
        footer = pick.choice(
            [[], [], [[], ["Thank you for banking with us."]], [[], ["Closing balance", "", "", write(77)]]]
        )
        body = body[::-1] if is_newest_first else body
        return [*preamble, *([row[at] for at in order] for row in (header, *body)), *footer]

    is_newest_first = pick.random() < 0.4
    if is_workbook:
        book = openpyxl.Workbook()
        book.remove(book.active)
        code = pick.choice(["General", '"€"#,##0.00', "#,##0.00\\ [$€-407]"])
        halves = [made] if pick.random() < 0.5 else [made[: len(made) // 2], made[len(made) // 2 :]]
        for number, half in enumerate(halves, 1):
            sheet = book.create_sheet(f"Part {number}")
            for row in rows(half):
                sheet.append([None if cell == "" else cell for cell in row])
            for cell in (cell for row in sheet.iter_rows() for cell in row if isinstance(cell.value, float)):
                cell.number_format = code
        book.save(content := io.BytesIO())
        return "export.xlsx", content.getvalue(), made, has_balance
    dialect = {"delimiter": pick.choice(",;\t|"), "quoting": pick.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])}
    csv.writer(written := io.StringIO(), **dialect).writerows(rows(made))
    return (
        "export.csv",
        written.getvalue().encode(pick.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])),
        made,
        has_balance,
    )


def periods(pick, made):
    day, today = pick.choice(made).day, date.fromisoformat(TODAY)
    return pick.choice(
        [
            ("", lambda _: True),
            ("", lambda _: True),
            (f" in {day:%B %Y}", lambda each: (each.year, each.month) == (day.year, day.month)),
            (f" in {day.year}", lambda each: each.year == day.year),
            (" last year", lambda each: each.year == today.year - 1),
            (" last month", lambda each: (each.year, each.month) == (2026, 12)),
            (f" since {day.day} {day:%B %Y}", lambda each: each >= day),
            (f" before {day:%B %Y}", lambda each: each < day.replace(day=1)),
            (" in the last 90 days", lambda each: each > today - timedelta(90)),
        ]
    )


def question(pick, made, has_balance):
    """With its true answer: the figures that the reply must lead with, in order."""
    when, fits = periods(pick, made)
    shop = pick.choice([each.shop for each in made if each.shop])
    chosen = [each for each in made if fits(each.day)]
    spent = [each for each in chosen if each.amount < 0]
    sizes = sorted((-each.amount for each in spent), reverse=True)

    def total(listed):
        return [sum(abs(each.amount) for each in listed)] if listed else []

    def grouped(key):
        sums = defaultdict(Decimal)
        for each in spent:
            sums[key(each)] -= each.amount
        return sums

    options = [
        (["how much did I spend{}?", "total spending{}", "What were my expenses{}"], total(spent)),
        (
            ["how much did I earn{}", "total income{}", "how much came in{}?"],
            total([e for e in chosen if e.amount > 0]),
        ),
        ([f"how much did I spend at {shop}{{}}"], total([each for each in spent if each.shop == shop])),
        ([f"spending{{}} excluding {shop}"], total([each for each in spent if each.shop != shop])),
        (["what did I spend on groceries{}?"], total([each for each in spent if each.category == "Groceries"])),
        (["biggest expense{}", "what was my largest payment{}?"], sizes[:1]),
        (["top 3 expenses{}"], sizes[:3]),
        (["average expense{}"], [sum(sizes) / len(sizes)] if sizes else []),
        (["how many payments over 50{}"], [count] if (count := sum(size > 50 for size in sizes)) else []),
        ([f"how many times did I go to {shop}{{}}?"], [n] if (n := sum(e.shop == shop for e in chosen)) else []),
        (["spending by category{}"], sorted(grouped(lambda each: each.category).values(), reverse=True)),
        (["spending per month{}"], [value for _, value in sorted(grouped(lambda each: f"{each.day:%Y%m}").items())]),
    ]
    if has_balance:
        options.append((["what's my balance?", "closing balance"], [made[-1].balance]))
    wordings, figures = pick.choice(options)
    return pick.choice(wordings).format(when), figures


_NUMBER = r"(-?)[£€]?([\d,]+(?:\.\d+)?)"


def figures_in(reply):
    """Those that it gives as its answer, or None if it gives none."""
    first, *rest = reply.partition(" @ ")[0].splitlines() or [""]
    if first.startswith(("I did not work", "Nothing says")) or not first:
        return None
    if first.startswith("0 rows"):
        return []
    if first.endswith(":") or ": the top " in first:
        found = [re.match(rf"(?:[\w -]+: )?{_NUMBER}(?:$| · )", line) for line in rest]
    else:
        found = [re.match(rf"{_NUMBER} rows?", first) or re.search(rf": {_NUMBER}, (?:over|of) ", first)]
    return [Decimal(each[1] + each[2].replace(",", "")) for each in found if each]


def trial(ask, seeds, questions_each=10):
    """How many questions were answered rightly, wrongly and not at all; and the cases that were not right."""
    outcomes, misses = Counter(), []
    for seed in seeds:
        name, content, made, has_balance = statement(seed)
        answer, pick = ask(name, content), random.Random(seed)
        for _ in range(questions_each):
            text, expected = question(pick, made, has_balance)
            found = figures_in(reply := answer(text))
            is_right = found is not None and len(found) == len(expected)
            is_right = is_right and all(abs(a - b) < Decimal("0.006") for a, b in zip(found, expected, strict=True))
            # Two answers for one list are as bad as a wrong one.
            outcome = "unanswered" if found is None else "right" if is_right and reply.count(" @ ") == 1 else "wrong"
            outcomes[outcome] += 1
            if outcome != "right":
                misses.append((outcome, seed, text, expected, reply))
    return outcomes, misses
