import io
import itertools
import re
import resource
import string

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.rag import index, limits
from actors.rag.jobs import Library
from actors.rag.passages import LONGEST, cut
from actors.rag.readers import ocr, pdf
from actors.rag.readers.blocks import Text, Unreadable
from actors.rag.sheets.cells import number_in, style_of
from actors.rag.sheets.figures import compute
from actors.rag.sheets.questions import from_arguments
from actors.rag.summaries import wants_summary
from tests.support import documents

HTML = b"""<!doctype html><nav>Otters menu</nav><script>otters()</script>
<h2>Care</h2><div>Feed <b>ot</b>ters twice a day.</div>
<table><tr><th>Animal<th>Keeper<tr><td>Zebra<td>Ines</table>"""
SALES = """Order,Region,Product,Date,Amount
1,North,Pen,2025-01-05,"1,200.50"
2,South,Ink,2025-02-05,30
3,North,Ink,2026-03-05,9.25
4,East,Pen,2026-04-05,-4
5,South,Pad,2026-05-05,
"""


@pytest.fixture
def ask(tmp_path):
    numbers = itertools.count()

    def load(name, content):
        (folder := tmp_path / str(next(numbers))).mkdir()
        (folder / "source").write_bytes(content)
        library = Library.__new__(Library)
        library._open = lambda *_: document
        facts = index.build(folder, name, lambda _: None)
        document = index.Document.open(folder, name, print)

        def answer(question):
            found = library.answer([(folder, name)], question, None, False, False)
            return "\n".join(
                f"{text} @ {place}" for text, place in found["figures"] or (found["quotes"] if found["found"] else [])
            )

        answer.facts = facts
        return answer

    return load


def test_pdf_columns_keep_their_order_and_rows_their_headers(ask):
    answer = ask("a.PDF", documents.pdf())
    assert "serviced by a licensed engineer every eighteen months without fail." in answer(
        "how often is the boiler serviced?"
    )
    assert answer("who supplies Bolt3?").startswith("Part: Bolt3; Supplier: Maker3; Price: 3.50 @ a.PDF, p. 2")
    assert answer("price of Bolt38").startswith("Part: Bolt38; Supplier: Maker38; Price: 38.50 @ a.PDF, p. 3")
    assert answer("who painted the Sistine Chapel?") == ""


def test_scans_are_read_or_named(ask, monkeypatch):
    content = documents.pdf(scan="The parcel weighs 37 kilograms")
    assert "37 kilograms @ a.pdf, p. 4" in ask("a.pdf", content)("how heavy is the parcel?")
    assert "4821" in ask("photo.jpg", documents.picture("Locker number 4821"))("which locker?")
    monkeypatch.setattr(ocr, "available", lambda: False)
    assert ask("a.pdf", content).facts["warnings"][0].startswith("No text on page 4. To read scans")


@pytest.mark.parametrize(
    "name, make, question, expected",
    [
        ("a.docx", documents.word, "how much leave do staff get?", "27 days of leave"),
        ("no extension", documents.word, "what is the mascot?", "an otter. @ no extension, § Holidays"),
        ("a.docx", documents.word, "desks in Lisbon", "Office: Lisbon; Desks: 14"),
        ("a.docx", documents.word, "reference code", "ZX81 @ a.docx, page header"),
        ("a.docx", documents.word, "what do interns receive?", "vouchers. @ a.docx, footnote"),
        ("a.pptx", documents.slides, "when is the launch?", "October. @ a.pptx, slide 1, notes"),
        ("a.pptx", documents.slides, "revenue in autumn", "Revenue, Autumn: 58 @ a.pptx, slide 2"),
        ("a.pptx", documents.slides, "design team size", "Team: Design; Size: 6"),
        ("a.xlsx", documents.workbook, "ink", "Item: Ink; Units: 0.3 @ a.xlsx, Stock, row 6"),
        ("a.xlsx", documents.workbook, "total units", "Sum of Units: 12.3, over 2 rows"),
        ("page", lambda: HTML, "when are otters fed?", "Feed otters twice a day. @ page, § Care"),
        ("a.html", lambda: HTML, "zebra", "Animal: Zebra; Keeper: Ines"),
        ("a.md", lambda: b"# Setup\n\nRun `make <all>` first.", "what to run", "Run make <all> first. @ a.md, § Setup"),
        (
            "a.txt",
            lambda: "Привет.\n\nКошки любят тёплые подоконники и спят там весь день.".encode("cp1251"),
            "Что любит кошка?",
            "подоконники",
        ),
        ("a.txt", lambda: "今天下雨。图书馆九点开门。".encode(), "图书馆几点开门？", "九点"),
    ],
)
def test_nothing_is_dropped(ask, name, make, question, expected):
    answer = ask(name, make())(question)
    assert expected in answer and "menu" not in answer and "otters()" not in answer


FIGURES = {
    "What is the total amount?": "Sum of Amount: 1,235.75, over 5 rows",
    "total amount in the north": "Sum of Amount: 1,209.75, over 2 rows where Region = north",
    "sum of amount excluding North": "Sum of Amount: 26, over 3 rows where Region != north",
    "average amount for ink": "Average of Amount: 19.625",
    "total amount in 2026": "Sum of Amount: 5.25, over 3 rows",
    "how many rows are there?": "5 rows",
    "how many sales are in the South or East?": "3 rows where Region = south or east",
    "how many rows have an amount over 10": "2 rows where Amount > 10",
    "how many different products": "3 different values of Product",
    "what's the lowest amount?": "Min of Amount: -4, over 5 rows\nRow ",
    "total amount by region": "Sum of Amount by Region, over 5 rows:\nNorth: 1,209.75\nSouth: 30\nEast: -4",
    "which product has the highest total amount": "Sum of Amount by Product, over 5 rows:\nPen: 1,196.50",
    "total amount in Narnia": "I did not work that out",
    "total amount before 2026": "I did not work that out",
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
    assert {question: answer(question)[: len(expected)] for question, expected in FIGURES.items()} == FIGURES


def test_an_ambiguous_number_is_not_guessed(ask):
    assert "will not guess" in ask("a.csv", b"Item;Cost\nA;1.234\nB;2.500\n")("total cost")


@pytest.mark.parametrize(
    "name, make, cause",
    [
        ("a.txt", lambda: b"", "is empty"),
        ("a.txt", lambda: b" \n\n", "has no text"),
        ("a.pdf", lambda: documents.pdf(password="x"), "password"),
        ("a.pdf", lambda: documents.pdf()[:300], "damaged"),
        ("a.docx", lambda: documents.word()[:900], "cut short"),
        ("a.docx", documents.bomb, "unpacks to 1.1 GB"),
        ("a.exe", lambda: bytes(range(256)) * 9, "not a kind that I know"),
        ("a.csv", lambda: b'a,b\n1,"x\n2,y\n3,z\n', "line 2 that is never closed"),
    ],
)
def test_refusals_name_the_cause(ask, name, make, cause):
    with pytest.raises(Unreadable, match=cause):
        ask(name, make())


def test_too_many_pages(ask, monkeypatch):
    assert limits.MOST_PAGES > 3000
    monkeypatch.setattr(pdf, "MOST_PAGES", 2)
    with pytest.raises(Unreadable, match="has 3 pages, and my limit is 2"):
        ask("a.pdf", documents.pdf())


@given(
    st.lists(
        st.lists(st.sampled_from(["Word ", "a. ", "B? ", "字", "。", "\n", "x" * 300]), max_size=30).map("".join),
        max_size=8,
    )
)
def test_passages_keep_every_character(paragraphs):
    passages = list(cut(Text(paragraph, "") for paragraph in paragraphs))
    assert "".join("".join(passage.text for passage in passages).split()) == "".join("".join(paragraphs).split())
    assert all(sum(len(text) for text, _ in passage.units) <= LONGEST for passage in passages)


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_read_back_in_any_convention(cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert [number_in(cell, style_of(cells, None)) for cell in cells] == [amount / 100 for amount in cents]


SPENDING = """Date,Merchant,Category,Amount,Grade
2024-01-02,Total,Fuel,60.00,A+
2024-03-05,Tesco,Food,40,A
2024-03-09,Tesco Express,food,5,A-
2025-03-01,Ikea,Home,200,A
2025-04-01,Tesco,Food,-15,B
"""
AWKWARD = [
    (SPENDING, "total amount", "290, over 5 rows\nPositive: 305; negative: -15"),
    (SPENDING, "total excluding fuel and home", "30, over 3 rows"),
    (SPENDING, "total at tesco", "Not counted, though alike: tesco express"),
    (SPENDING, "total by category", "Home: 200\nFuel: 60\nFood: 30 @"),
    (SPENDING, "how many have grade A+?", "1 row where"),
    (SPENDING, "how many transactions over 50 or under 15", "I did not work that out"),
    (SPENDING, "how much more did I spend on home than food?", "I did not work that out"),
    (SPENDING, "how much did I spend in March 2024?", "45, over 2 rows"),
    (SPENDING, "total per month", "2025-03: 200\n2024-01: 60\n2024-03: 45"),
    (SPENDING, "min and max amount", "Min of Amount: -15"),
    (SPENDING, "which merchant had the highest amount", "Sum of Amount by Merchant"),
    ("Date,Amount\n01/02/24,5\n02/02/24,6\n", "total for 2024", "will not guess"),
    (
        "Item,Cost\nRent,1000\nFood,300\nTotal expenses,1300\n",
        "total cost",
        "1,300, over 2 rows\nRow 4: left out as a total",
    ),
    ("Item,Note,Cost\nRent,,1000\nFood,,300\n,,1300\n", "highest cost", "Max of Cost: 1,000"),
    ("Name,Phone,Email\nAnna Smith,,\nBob Jones,123,b@x\nCy Young,,\n", "how many people", "3 rows"),
    ("Item,Cost\nA,$10\nB,€20\n", "total cost", "mixes $ and €"),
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


def test_an_unknown_thing_is_not_counted_as_rows(ask):
    assert "5 rows" not in ask("a.csv", SPENDING.encode())("how many bedrooms are there?")


def test_a_models_filters_compare_dates_and_numbers(ask, tmp_path):
    ask("a.csv", SPENDING.encode())
    document = index.Document.open(tmp_path / "0", "a.csv", print)
    for where, rows in (("Date >= 2024-03-09", 3), ("Date = 2024-03", 2), ("Amount = 60", 1)):
        query = from_arguments(document.tables[0], "count", "", [where], "")
        assert compute(document.db, document.tables[0], query).startswith(f"{rows} row")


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


def test_only_a_request_for_a_summary_of_the_document_is_one():
    assert all(
        map(
            wants_summary,
            ["summarise it", "Give me a short summary of this report in German", "TL;DR?", "what's this about?"],
        )
    )
    assert not any(
        map(wants_summary, ["give me an overview of the French revolution", "write an overview email to my landlord"])
    )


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


def test_many_comments_before_the_first_tag(ask):
    xml = '<?xml version="1.0"?>\n' + "<!-- a comment -->\n" * 400 + "<config>The otter is called Ines.</config>"
    assert "Ines" in ask("a.xml", xml.encode())("what is the otter called?")
