import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.rag import limits
from actors.rag.passages import LONGEST, cut
from actors.rag.readers import pdf
from actors.rag.readers.blocks import Text, Unreadable
from actors.rag.requests import wants_summary
from tests.support import documents

HTML = b"""<!doctype html><nav>Otters menu</nav><script>otters()</script>
<h2>Care</h2><div>Feed <b>ot</b>ters twice a day.</div>
<table><tr><th>Animal<th>Keeper<tr><td>Zebra<td>Ines</table>"""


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
    monkeypatch.setattr(pdf, "is_installed", lambda _: False)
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


def test_many_comments_before_the_first_tag(ask):
    xml = '<?xml version="1.0"?>\n' + "<!-- a comment -->\n" * 400 + "<config>The otter is called Ines.</config>"
    assert "Ines" in ask("a.xml", xml.encode())("what is the otter called?")
