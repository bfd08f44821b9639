import io
import re
import resource
import string
from datetime import date

import odfdo
import openpyxl
import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from actors.rag.readers.blocks import Unreadable
from actors.rag.sheets import sql
from actors.rag.sheets.cells import number_in
from actors.rag.sheets.dates import date_in
from tests.support import documents, statements

SALES = """Order,Region,Product,Date,Amount
1,North,Pen,2025-01-05,"1,200.50"
2,South,Ink,2025-02-05,30
3,North,Ink,2026-03-05,9.25
4,East,Pen,2026-04-05,-4
5,South,Pad,2026-05-05,
"""


FIGURES = {
    "What is the total amount?": "Sum of Amount: 1,235.75, over 4 rows",
    "total amount in the north": "Sum of Amount: 1,209.75, over 2 rows where Region is North",
    "sum of amount excluding North": "Sum of Amount: 26, over 2 rows where Region is not North",
    "average amount for ink": "Average of Amount: 19.62",
    "total amount in 2026": "Sum of Amount: 5.25, over 2 rows",
    "total amount before 2026": "Sum of Amount: 1,230.50, over 2 rows",
    "how many rows are there?": "5 rows",
    "how many sales are in the South or East?": "3 rows where Region is South or East",
    "how many rows have an amount over 10": "2 rows where Amount > 10",
    "how many different products": "3 different values of Product",
    "what's the lowest amount?": "Smallest Amount: -4, of 4 rows\nRow ",
    "total amount by region": "Sum of Amount by Region, over 4 rows:\nNorth: 1,209.75\nSouth: 30\nEast: -4",
    "which product has the highest total amount": "Sum of Amount by Product, over 4 rows:\nPen: 1,196.50",
    "total amount in Narnia": "I did not work that out",
}


@pytest.mark.parametrize(
    "content",
    [
        SALES.encode(),
        f"Sales report\n\n{SALES}Total,,,,1235.75\n".replace("\n", "\r\n").encode("utf-16"),
        SALES.replace(",", ";").replace('"1;200.50"', "1.200,50 €").replace("9.25", "9,25").encode("utf-8-sig"),
    ],
    ids=["clean", "titled", "european"],
)
def test_figures_come_from_all_rows(ask, content):
    answer = ask("sales.csv", content)
    assert {text: answer(text).replace("€", "")[: len(expected)] for text, expected in FIGURES.items()} == FIGURES


def test_an_ambiguous_number_is_not_guessed(ask):
    assert "will not guess" in ask("a.csv", b"Item;Cost\nA;1.234\nB;2.500\n")("total cost")


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_read_back_in_any_convention(cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    style = "point" if marks[1] == "." else "comma"
    assert [number_in(cell, style) for cell in cells] == [amount / 100 for amount in cents]


@given(st.dates(date(1970, 1, 1), date(2050, 1, 1)), st.sampled_from(statements.DATES))
def test_dates_read_back_in_any_format(day, form):
    assert date_in(day.strftime(form), "month first" if form.startswith("%m") else "day first")[:10] == str(day)


def test_generated_statements_are_answered_rightly(ask):
    outcomes, misses = statements.trial(ask, range(100))
    assert [miss for miss in misses if miss[0] == "wrong"] == []
    assert outcomes["right"] >= 900


SPENDING = """Date,Merchant,Category,Amount,Grade
2024-01-02,Total,Fuel,60.00,A+
2024-03-05,Tesco,Food,40,A
2024-03-09,Tesco Express,food,5,A-
2025-03-01,Ikea,Home,200,A
2025-04-01,Tesco,Food,-15,B
"""
STATEMENT = """Date,Description,Amount,Balance
01/11/2026,ACME LTD SALARY,2850.00,3350.00
01/11/2026,RENT,-1150.00,2200.00
03/11/2026,TESCO STORES 2231,-54.20,2145.80
18/11/2026,TESCO REFUND,29.99,2175.79
28/11/2026,TOTAL FITNESS,-11.99,2163.80
04/12/2026,TESCO EXPRESS,-78.45,2085.35
"""
YEARS = "Date,Category,Amount\n2025-12-03,Food,100\n2026-11-05,Food,50\n2026-12-04,Food,70\n2027-01-02,Food,5\n"
MARKED = "Date,Details,Amount,Type\n2026-12-01,Salary,2850.00,Credit\n2026-12-02,Rent,1150.00,Debit\n"
BUDGET = """Category,Jan,Feb,Total
INCOME,,,
Salary,4000,4000,8000
Gigs,200,0,200
Total income,4200,4000,8200

EXPENSES,,,
Rent,1200,1200,2400
Car,100,640,740
Total expenses,1300,1840,3140

Left over,2900,2160,5060
"""
INVOICES = """Invoice No,Client,Issued,Total,Status,Paid on
1001,Acme,2026-10-05,1200,Paid,2026-11-10
1002,Globex,2026-11-12,3000,Unpaid,
1003,Acme,2026-11-20,480,Paid,2026-12-18
"""
HOURS = "Employee,Hours,Billable,Rate\nAna,8:30,Yes,80\nAna,3:00,No,0\nWill,10:15,Yes,60\n"
GRADES = "Student,Final,Grade\nMax,81,B\nJune,92,A\nZoe,97,A+\nClass average,90,\n"
CARD = "Date,Text,Amount\n2026-12-01,CB TOTAL ENERGIES,40\n2026-12-02,SHOP,9\n2026-12-03,AUTOPAY PAYMENT,-49\n"
SUMMED_UP = f"Description,Summary\nBeginning balance,500\nTotal credits,9\nTotal debits,7\n\n{STATEMENT}"
AWKWARD = [
    (CARD, "how much did I spend at Total?", ": 40, over 1 row"),
    (CARD, "total payments", "Money in (negative Amount): 49"),
    (CARD, "last 2 transactions", "AUTOPAY PAYMENT; Amount: -49\n9 · Row 3"),
    (MARKED, "how much did I spend at Total?", "I cannot tell what “total” refers to"),
    (
        f"Solde au 09/01/2027,3703.21\n\n{MARKED}",
        "what is the balance?",
        "states:\nRow 1: Solde au 09/01/2027; 3703.21",
    ),
    (INVOICES.replace("Globex", "Acme"), "how much did Acme pay?", ": 1,680, over 2 rows"),
    (BUDGET, "how much did we spend in february", "Sum of Feb: 1,840, over 2 rows"),
    (BUDGET, "total income", "Sum of Total: 8,200, over 2 rows"),
    (BUDGET, "biggest expense", "Largest Total: 2,400"),
    (INVOICES, "total paid", ": 1,680, over 2 rows where Status is Paid"),
    (INVOICES, "how many invoices are not paid", "1 different value of Invoice No"),
    (INVOICES, "how much was paid in November", ": 1,200, over 1 row where Status is Paid and Paid on is in November"),
    (INVOICES, "which invoices are overdue", "I cannot tell what “overdue” refers to"),
    (INVOICES, "who is my biggest client", "Globex: 3,000"),
    (HOURS, "total billable hours", "Sum of Hours: 18.75, over 2 rows where Billable is yes"),
    (HOURS, "how many hours did will work", "Sum of Hours: 10.25"),
    (GRADES, "what did Max get on the final", ": 81, over 1 row"),
    (GRADES, "how many students got an A", "in 1 row where Grade is A"),
    (GRADES, "total final", ": 270, over 3 rows\nRow 5: left out as a summary"),
    ("Item,By,Cost\nA,Tom,600\nB,Eva,80\nC,Tom,20\nGrand total,,700\n\nEach pays,,350\n", "total cost", ": 700, "),
    ("Date,Out,In\n*****,*****,*****\n2026-12-01,5,\n2026-12-02,7,\n", "how many rows", "2 rows"),
    (STATEMENT, "what was my balance on 10 November", "Latest Balance: 2,145.80"),
    (
        STATEMENT,
        "how much did I spend at tesco",
        "132.65, over 2 rows where Description has “tesco”\nNot taken off: 29.99",
    ),
    (STATEMENT, "how much have I paid in December?", "Money out (negative Amount) in 2026: 78.45"),
    (STATEMENT, "spending at Total Fitness", ": 11.99, over 1 row"),
    (STATEMENT, "how much did acme send me", "Money in (positive Amount): 2,850"),
    (STATEMENT, "total balance", "Latest Balance: 2,085.35"),
    (STATEMENT, "what was my balance on 18 November", "Latest Balance: 2,175.79"),
    (STATEMENT, "when did I last pay tesco", "04/12/2026"),
    (STATEMENT, "spending between 2 and 28 November 2026", ": 66.19, over 2 rows"),
    (STATEMENT, "how much did I spend on weekends", ": 1,161.99, over 2 rows"),
    (STATEMENT, "how much did I spend on groceries", "I cannot tell what “groceries” refers to"),
    (STATEMENT, "average spending per month", "Average of the 2 months with rows: 647.32"),
    (STATEMENT, "which month did I spend the most", "2026-11: 1,216.19\n2026-12: 78.45"),
    (MARKED, "total amount", "Debit): 1,150, over 1 row\nMoney in (Amount where Type is Credit): 2,850"),
    (MARKED.replace("Credit", "").replace("Debit", ""), "how much did I spend", "nothing marks which is which"),
    ("Date,Shop,Amount,Paid with\n2026-12-01,A,5,Credit\n2026-12-02,B,7,Debit\n", "what did I spend", ": 12, "),
    ("Date,Text,Amount\n2026-12-01,A,5\n2026-12-02,B,7\n2026-12-03,C,-2\n", "what did I spend", "positive or negative"),
    (
        "Date,Text,Amount,State\n2026-12-01,A,-5,DONE\n2026-12-02,B,-7,DECLINED\n",
        "spending",
        "5, over 1 row\nRow 3: left out",
    ),
    (
        "12/13/2026,-5.00,*,,CAFE\n12/14/2026,-7.25,*,,BUS\n12/15/2026,90.00,*,,GIFT\n",
        "how much did I spend",
        ": 12.25,",
    ),
    (
        "Date,Text,Amount\n2026-12-01,Opening balance,500\n2026-12-02,A,-7\n2026-12-03,B,3\n2026-12-04,C,-1\n",
        "income",
        ": 3, ",
    ),
    ("Date,Amount,,Note\n,In,Out,\n2026-12-01,5,,a\n2026-12-02,,7,b\n", "how much did I spend", "(Amount Out): 7"),
    ("Item,Qty,Unit price\nChair,4,50\nDesk,2,200\nLamp,3,20\n", "total price", "660, over 3 rows\nI multiplied"),
    (YEARS, "total this year", ": 5, over 1 row"),
    (YEARS, "total in december", "Sum of Amount in 2025: 100, over 1 row"),
    (YEARS, "total in December", "Sum of Amount in 2026: 70, over 1 row"),
    (YEARS, "total last December", "Sum of Amount: 70, over 1 row where Date is in December 2026"),
    (YEARS, "how much did I earn", "nothing in it marks money as coming in"),
    ("Date,Amount\n01/02/24,5\n02/02/24,6\n", "total in February", "If the day is first:\nSum of Amount in 2024: 11"),
    ("Date,Amount\n26/12/01,5\n26/12/09,6\n26/11/23,1\n", "total in December 2026", ": 11, "),
    ("Item;Cost;Tax\nA;1.234;0,5\nB;2.500;1,25\n", "total cost", ": 3,734, "),
    ("Item,Cost,Currency\nA,10,USD\nB,2000,JPY\n", "highest cost", "Largest Cost: ¥2,000"),
    ("Region,Sales\nNorth,1\nNorth East,20\n", "total sales in north", "Not taken in, though alike: North East"),
    (SPENDING, "total amount", "290, over 5 rows\nPositive: 305; negative: -15"),
    (SPENDING, "total amount excluding fuel and home", "30, over 3 rows"),
    (SPENDING, "total at tesco", "That takes in: Tesco, Tesco Express"),
    (SPENDING, "total amount by category", "Home: 200\nFuel: 60\nFood: 30 @"),
    (SPENDING, "how many have grade A+?", "1 row where"),
    (SPENDING, "how many transactions over 50 or under 15", "I did not work that out"),
    (SPENDING, "how much more did I spend on home than food?", "I did not work that out"),
    (SPENDING, "how much did I spend in March 2024?", "45, over 2 rows"),
    (SPENDING, "total amount per month", "2024-01: 60\n2024-03: 45\n2025-03: 200"),
    (SPENDING, "min and max amount", "Smallest Amount: -15"),
    (SPENDING, "which merchant had the highest amount", "Sum of Amount by Merchant"),
    ("Date,Amount\n01/02/24,5\n02/02/24,6\n", "total for 2024", "11, over 2 rows"),
    (
        "Item,Cost\nRent,1000\nFood,300\nTotal expenses,1300\n",
        "total cost",
        "1,300, over 2 rows\nRow 4: left out as a total",
    ),
    ("Item,Note,Cost\nRent,,1000\nFood,,300\n,,1300\n", "highest cost", "Largest Cost: 1,000"),
    ("Name,Phone,Email\nAnna Smith,,\nBob Jones,123,b@x\nCy Young,,\n", "how many people", "3 rows"),
    ("Item,Cost\nA,$10\nB,€20\n", "total cost", "$10, over 1 row\nSum of Cost: €20"),
    ("Date,Cost\n2024-01-01,5\n2024-01-02,1,200\n2024-01-03,7\n", "total cost", "Row 3: more cells than the header"),
    (
        "Source,Income\nJob,2000\nRent,1000\n\nCosts\nItem,Expense\nFood,300\nCar,1000\n",
        "total income",
        "3,000, over 2 rows",
    ),
    ("Item,Qty,Total\nA,2,10\nB,3,20\n", "total qty", "Sum of Qty: 5"),
]


@pytest.mark.parametrize(("content", "question", "expected"), AWKWARD, ids=[case[1] for case in AWKWARD])
def test_sheets_as_people_keep_them(ask, content, question, expected):
    assert expected in ask("a.csv", content.encode())(question)


def test_a_summary_above_a_statement_is_not_a_second_list(ask):
    assert re.fullmatch(r"6 rows @ [^\n]*", ask("a.csv", SUMMED_UP.encode())("how many transactions are there?"))


def test_an_unknown_thing_is_not_counted_as_rows(ask):
    assert "5 rows" not in ask("a.csv", SPENDING.encode())("how many bedrooms are there?")


def test_a_models_sql_reads_typed_columns_and_can_do_nothing_else(ask, monkeypatch, tmp_path):
    documents = [ask("my bank.csv", STATEMENT.encode()).named]

    def query(statement):
        return ask.library.query(documents, statement)[0]

    assert query("SELECT sum(money_out) AS s, max(date) AS d FROM my_bank") == "s | d\n1294.64 | 2026-12-04"
    monkeypatch.setattr(sql, "DEADLINE", 0)
    refused = {
        "DELETE FROM my_bank": "cannot modify",
        "PRAGMA table_info(my_bank)": "only SELECT",
        f"ATTACH '{tmp_path}/my_bank' AS x": "only SELECT",
        f"VACUUM INTO '{tmp_path}/my_bank'": "authoriz",
        "SELECT 1 FROM my_bank; SELECT 2": "one statement",
        'SELECT sum("spent") FROM my_bank': "no such column: spent.*running balance, never to be summed",
        "SELECT zeroblob(1e9) || 'x' FROM my_bank": "too big",
        "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT count(*) FROM n, my_bank": "took over",
    }
    for statement, cause in refused.items():
        with pytest.raises(Unreadable, match=cause):
            query(statement)
    assert not (tmp_path / "my_bank").exists()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def test_a_formula_with_no_stored_value_is_not_taken_for_nothing(ask):
    rows = [["Item", "Qty", "Each", "Amount"], ["A", 2, 10, "=B2*C2"], ["B", 3, 10, "=B3*C3"], ["C", 1, 5, 5]]
    with xlsxwriter.Workbook(with_zeros := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    for content in (documents.saved(workbook(Order=rows)), with_zeros.getvalue()):
        answer = ask("a.xlsx", content)
        assert "2 formulas have no stored value" in answer("total amount")
        assert "Sum of Qty: 6" in answer("total qty")


def _priced_xlsx():
    book = workbook(
        Now=[["Item", "Price", "Tax", "Code"], *([*row, 0.15, 42] for row in PRICES)],
        Old=[["Item", "Price", "Tax", "Code"], ["Lamp", 999, 0.1, 1]],
    )
    for row, code in zip(book["Now"].iter_rows(min_row=2), FORMATS, strict=True):
        row[1].number_format, row[2].number_format, row[3].number_format = code, "0%", "00000"
    book["Old"].sheet_state, book["Now"].row_dimensions[5].hidden = "hidden", True
    return documents.saved(book)


def _priced_xls():
    book = xlwt.Workbook()
    now, old = book.add_sheet("Now"), book.add_sheet("Old")
    for column, (label, cell) in enumerate(zip(["Item", "Price", "Tax", "Code"], ["Lamp", 999, 0.1, 1], strict=True)):
        now.write(0, column, label)
        old.write(0, column, label)
        old.write(1, column, cell)
    for number, (row, code) in enumerate(zip(PRICES, FORMATS, strict=True), 1):
        for column, (cell, form) in enumerate(zip([*row, 0.15, 42], ["General", code, "0%", "00000"], strict=True)):
            now.write(number, column, cell, xlwt.easyxf(num_format_str=form))
    old.visibility, now.row(4).hidden = 1, True
    return documents.saved(book)


PRICES = [("Lamp", 200), ("Fan", 15000), ("Mat", 50), ("Rug", 7.5)]
FORMATS = ['"$"#,##0', "[$¥-411]#,##0", '#,##0\\ "€"', '_("$"* #,##0.00_)']


@pytest.mark.parametrize("make", [_priced_xlsx, _priced_xls])
def test_cells_keep_what_they_show_and_what_is_hidden_is_marked(ask, make):
    answer = ask("prices", make())
    total = answer("total price")
    assert re.findall(r"Sum of Price: (\S+),", total) == ["$207.50", "¥15,000", "€50"]
    assert "1 hidden row" in total and "Left out: Old (hidden sheet)" in total
    assert answer("lamp").startswith("Item: Lamp; Price: $200; Tax: 15%; Code: 00042 @ prices, Now, row 2")
    assert "$207.50" in answer("total in dollars") and "¥" not in answer("total price in dollars")
    assert "999, over 1 row @ prices, Old (hidden sheet)" in answer("total price in the Old sheet")


def test_an_ods_keeps_its_currencies(ask):
    book, table = odfdo.Document("spreadsheet"), odfdo.Table("Trip")
    table.set_row_values(0, ["Item", "Cost"])
    for number, (cost, currency) in enumerate([(200, "USD"), (15000, "JPY"), (5, "USD")], 1):
        table.set_value((0, number), "Fare")
        table.set_cell((1, number), odfdo.Cell(cost, cell_type="currency", currency=currency))
    book.body.clear()
    book.body.append(table)
    assert re.findall(r"Cost: (\S+),", ask("a.ods", documents.saved(book))("total cost")) == ["$205", "¥15,000"]


def test_sheets_with_the_same_columns_are_one_list(ask):
    header = ["Item", "Amount"]
    months = workbook(
        Jan=[header, ["Rent", 900], ["Tea", 4]], Feb=[header, ["Rent", 950]], Summary=[header, ["All", 1854]]
    )
    answer = ask("a.xlsx", documents.saved(months))
    assert answer("grand total").startswith("Sum of Amount: 1,854, over 3 rows\na.xlsx, Jan: 904\na.xlsx, Feb: 950")
    assert answer("total in January") == "Sum of Amount: 904, over 2 rows @ a.xlsx, Jan"
    assert "1,850, over 2 rows" in answer("how much did I spend on rent?")
    both = ask("b.xlsx", documents.saved(workbook(Income=[header, ["Job", 2000]], Expenses=[header, ["Rent", 900]])))
    assert both("how much did I spend") == "Sum of Amount: 900, over 1 row @ b.xlsx, Expenses"
    assert "2,900" not in both("total") and ": 2,000, " in both("how much did I earn")


def test_overlapping_exports_are_not_added_together(ask):
    header, *rows = STATEMENT.splitlines(keepends=True)
    first, rest, overlapping = (
        ask("a.csv", "".join([header, *part]).encode()).named for part in (rows[:3], rows[3:], rows[2:])
    )
    assert ": 1,294.64, over 4 rows" in ask.answer([first, rest], "how much did I spend")
    assert "did not add them together" in ask.answer([first, overlapping], "how much did I spend")


def test_merged_cells_and_tables_of_names_with_values(ask):
    sheet = (book := openpyxl.Workbook()).active
    for row in ([], [None, "Region", "Sales"], [None, "North", 10], [None, None, 20], [None, "South", 5]):
        sheet.append(row)
    sheet.merge_cells("B3:B4")
    book.save(saved := io.BytesIO())
    assert "30, over 2 rows" in ask("a.xlsx", saved.getvalue())("total sales in North")
    page = b"<table><tr><th>Plan<th>Term<th>Fee<tr><td rowspan=2>Pro<td>Monthly<td>10<tr><td>Yearly<td>100</table>"
    answer = ask("a.html", page + b"<table><tr><td>Tenant<td>Anna<tr><td>Landlord<td>Bob<tr><td>Rent<td>900</table>")
    assert "Plan: Pro; Term: Yearly; Fee: 100" in answer("yearly fee") and "Rent: 900" in answer("what is the rent?")


def test_a_row_far_down_a_long_table_is_found_by_its_id(ask):
    rows = "".join(f"INV{n},{n + 70000},Kim,{n}.25\n" for n in range(6000))
    answer = ask("a.csv", f"Invoice,Order,Buyer,Amount\n{rows}".encode())
    for question in ("invoice INV5432", "what is the amount of order 75432?", "who paid 5432.25?"):
        assert answer(question).startswith("Invoice: INV5432; Order: 75432")


@pytest.mark.parametrize("stray", ["BZ1000000", "XFD1048576", "Z900000"])
def test_a_stray_cell_far_away_costs_nothing(ask, stray):
    workbook = openpyxl.Workbook()
    for row in (["Region", "Amount"], ["North", 2], [None, 3], ["South", 40]):
        workbook.active.append(row)
    workbook.active.merge_cells("A2:A3")
    workbook.active[stray] = "otter"
    workbook.save(content := io.BytesIO())
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    answer = ask("a.xlsx", content.getvalue())
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 200_000
    assert re.search(r": 5\b", answer("total amount for North"))
    assert stray.lstrip(string.ascii_uppercase) in answer("otter")
