"""Styles, numbers and layouts that change what a text means, and files inside other files."""

import io
from email.message import EmailMessage

import docx
import odfdo
import pytest
from fpdf import FPDF
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from actors.rag import limits
from actors.rag.readers import pdf
from actors.rag.readers.blocks import Unreadable
from actors.rag.readers.numbering import Level, Numbering
from tests.support import documents
from tests.support.asking import TODAY

# The runs of one paragraph, and how each is styled.
RUNS = [("The rent is ", ""), ("900", "struck"), ("750 euros", ""), (" or nothing", "hidden"), (" for 10", "")]
RUNS += [("2", "raised"), (" litres of CO", ""), ("2", "lowered"), (".", "")]
SEEN = "The rent is 750 euros for 10² litres of CO₂."
CLAUSES = ["Keys are handed over on the first day.", "Bins go out on Monday.", "The garden is shared.", "No music."]


def as_docx():
    made = docx.Document()
    paragraph = made.add_paragraph()
    for text, look in RUNS:
        font = paragraph.add_run(text).font
        if look:
            setattr(font, {"struck": "strike", "raised": "superscript", "lowered": "subscript"}.get(look, look), True)
    for clause in CLAUSES:
        made.add_paragraph(clause, style="List Number")
    return documents.saved(made)


def as_html():
    forms = {
        "struck": "<del>%s</del>",
        "hidden": "<span class=x>%s</span>",
        "raised": "<sup>%s</sup>",
        "lowered": "<sub>%s</sub>",
    }
    runs = "".join(forms.get(look, "%s") % text for text, look in RUNS)
    head = "<html><title/></title><style>.x {display: none}</style>"
    return f"{head}<p>{runs}<ol><li>{'<li>'.join(CLAUSES)}</ol>".encode()


def as_epub():
    package = '<package xmlns="urn:x"><item id="a" href="a%20b.xhtml"/><itemref idref="a"/></package>'
    container = '<container xmlns="urn:y"><rootfile full-path="book/all.opf"/></container>'
    page = as_html().replace(b"</title>", b"")
    return documents.archive({"META-INF/container.xml": container, "book/all.opf": package, "book/a b.xhtml": page})


def as_rtf():
    words = {"struck": r"\strike ", "hidden": r"\v ", "raised": r"\super ", "lowered": r"\sub "}
    runs = "".join(f"{{{words.get(look, '')}{text}}}" for text, look in RUNS)
    clauses = "".join(rf"{{\listtext {number}.\tab}}{text}\par " for number, text in enumerate(CLAUSES, 1))
    return rf"{{\rtf1\ansi {runs}\par {clauses}}}".encode()


def as_odt():
    made = odfdo.Document("text")
    settings = {
        "struck": 'style:text-line-through-style="solid"',
        "hidden": 'text:display="none"',
        "raised": 'style:text-position="super 58%"',
        "lowered": 'style:text-position="-33% 58%"',
    }
    styles = made.content.get_element("office:automatic-styles")
    for name, setting in settings.items():
        styles.append(
            odfdo.Element.from_tag(
                f'<style:style style:name="{name}" style:family="text"><style:text-properties {setting}/></style:style>'
            )
        )
    level = '<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>'
    styles.append(odfdo.Element.from_tag(f'<text:list-style style:name="L">{level}</text:list-style>'))
    runs = "".join(f'<text:span text:style-name="{look}">{text}</text:span>' for text, look in RUNS)
    made.body.append(odfdo.Element.from_tag(f"<text:p>{runs}</text:p>"))
    made.body.append(odfdo.List(CLAUSES, style="L"))
    return documents.saved(made)


def page_in(made):
    made.add_page()
    made.set_font("helvetica", size=11)
    return made


def as_pdf(blank_pages=0):
    made = page_in(FPDF())
    for text, look in RUNS:
        made.set_font(style="S" if look == "struck" else "")
        made.set_text_color(255 if look == "hidden" else 0)
        made.char_vpos = {"raised": "SUP", "lowered": "SUB"}.get(look, "LINE")
        made.write(text=text)
    for number, clause in enumerate(CLAUSES, 1):
        made.write(text=f"\n{number}. {clause}")
    for _ in range(blank_pages):
        made.add_page()
    return bytes(made.output())


@pytest.mark.parametrize("make", [as_docx, as_html, as_epub, as_rtf, as_odt, as_pdf, lambda: as_pdf(pdf.SHORT)])
def test_styles_and_numbers_keep_their_meaning(ask, make):
    answer = ask("file", make())
    assert answer("what is the rent?").startswith(SEEN)
    assert answer("what does clause 3 say?").partition(" @ ")[0] == "3. The garden is shared."
    warnings = ["I left out text that is struck out.", "I left out text that is hidden."]
    assert set(answer.facts["warnings"]) == set([] if answer.facts["is_glanced"] else warnings)


@given(st.lists(st.integers(0, 2), max_size=30))
def test_a_number_counts_the_paragraphs_since_the_level_above(depths):
    levels, numbering = {0: Level("%1"), 1: Level("%1.%2"), 2: Level("%1.%2.%3")}, Numbering()
    counts = []
    for depth in depths:
        depth = min(depth, len(counts))
        counts = [*counts[:depth], counts[depth] + 1 if depth < len(counts) else 1]
        assert numbering.next_label(levels, depth) == ".".join(map(str, counts))


def test_a_quote_stops_at_the_next_heading(ask):
    answer = ask("lease.txt", documents.LEASE.encode())
    assert answer("are animals allowed?").endswith("written consent. @ lease.txt, line 10")
    assert "Notice" not in answer("is smoking forbidden on the stairs?")


@pytest.mark.parametrize("angle", [0, 90])
def test_a_stamp_in_the_margin_is_not_in_the_sentence(ask, angle):
    made = page_in(FPDF())
    made.text(50, 50, "The committee, having met on three evenings, agreed that the annual fee")
    with made.rotation(angle, 8, 55):
        made.text(8, 55, "RECEIVED 3 MAY")
    made.text(50, 55, "shall be forty pounds for each member who lives within the parish.")
    answer = ask("a.pdf", bytes(made.output()))
    assert "agreed that the annual fee shall be forty pounds" in answer("what is the annual fee?")
    assert "RECEIVED 3 MAY" in answer("when was it received?")


def test_a_wide_tables_row_is_found_rather_than_its_footnotes(ask):
    made, labels = page_in(FPDF("L")), ["State", *(f"Kind{letter}" for letter in "ABCDEFGHIJKLMNOPQRST"), "Totals"]
    made.set_font_size(5)
    states = ["Alabama", "Alaska", "Arizona", "Ohio", "Texas", "Utah"]
    # Column by column, as some programs draw them.
    for column, label in enumerate(labels):
        for row, state in enumerate([label, *states]):
            made.text(8 + 13 * column, 20 + 3 * row, f"{row * 1000 + column:,}" if row and column else state)
    made.text(8, 60, "The total for a state counts checks. A total is no count of sales. Totals may be revised.")
    answer = ask("a.pdf", bytes(made.output()))("what is the total for Ohio?")
    assert answer.startswith("State: Ohio;") and "Totals: 4,021" in answer and "revised" not in answer


@pytest.mark.parametrize("angle", [0, 3, -7, 90, 180, 272])
def test_a_photo_is_straightened_before_its_lines_are_joined(ask, angle):
    image, font = Image.new("RGB", (900, 420), "white"), ImageFont.load_default(34)
    items = [("Bread", "2.10"), ("Cheese", "20.45"), ("TOTAL", "22.55"), ("CASH", "30.00"), ("CHANGE", "7.45")]
    for row, (item, price) in enumerate(items):
        ImageDraw.Draw(image).text((40, 80 + 50 * row), item, "black", font)
        ImageDraw.Draw(image).text((860, 80 + 50 * row), price, "black", font, "ra")
    image.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white").save(photo := io.BytesIO(), "JPEG")
    answer = ask("photo.jpg", photo.getvalue())
    assert answer("whats the total") == "TOTAL 22.55 @ photo.jpg"
    assert next(ask.library._open(*answer.named).passages()).text.splitlines() == list(map(" ".join, items))


@pytest.mark.parametrize("make", [as_docx, as_html, as_epub, as_rtf, as_odt, as_pdf])
def test_a_model_gets_all_of_a_short_document(ask, make):
    named = [ask("file", make()).named]
    given = ask.library.for_model(named, "is it fair?", None, TODAY, 5000, "", named)["passages"]
    assert all(part in " ".join(text for text, _ in given) for part in (SEEN, *CLAUSES))


def test_a_search_does_not_find_what_is_struck_out(ask, tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(as_pdf())
    assert (ask.library.skim(path, "a.pdf", "900"), ask.library.skim(path, "a.pdf", "750")) == (None, SEEN)


def mail():
    message = EmailMessage()
    message["From"], message["Subject"] = "office@example.org", "Ihre Rechnung für März"
    message.set_content(
        "Dear tenant, and everyone else who lives there: the invoice comes to €1,284.50 in all.", cte="quoted-printable"
    )
    message.add_attachment(documents.word(), "application", "octet-stream", filename="rules.docx")
    message.add_attachment(b"Item,Cost\nA,5\nB,7\n", "text", "csv", filename="costs.csv")
    return message.as_bytes()


def test_an_email_is_read_with_its_attachments(ask):
    answer = ask("a.eml", mail())
    assert "€1,284.50 in all. @ a.eml, message" in answer("what does the invoice come to?")
    assert "Subject: Ihre Rechnung für März" in answer("what is the subject?")
    assert "From: office@example.org" in answer("who is it from?") and "rules.docx, costs.csv" in answer(
        "what is attached?"
    )
    assert "@ a.eml, rules.docx, § Holidays" in answer("how much leave do staff get?")
    assert answer("total cost") == "Sum of Cost: 12, over 2 rows @ a.eml, costs.csv"


def test_an_archive_is_read_and_what_is_not_is_named(ask):
    deep = documents.archive({"d.txt": "Too deep."})
    for name in "cb":
        deep = documents.archive({f"{name}.zip": deep})
    files = {
        "word/a.eml": mail(),
        "../b.pdf": b"%PDF-junk",
        "c.bin": bytes(range(256)),
        "__MACOSX/._a": "x",
        "a.zip": deep,
    }
    answer = ask("all.zip", documents.archive(files))
    assert "all.zip, word/a.eml, rules.docx" in answer("what is the mascot?")
    warnings = " ".join(answer.facts["warnings"])
    assert (
        "b.pdf: it is damaged" in warnings and "c.bin: it is not a kind" in warnings and "more than 3 deep" in warnings
    )
    assert [path.name for path in answer.named[0].iterdir() if path.name.startswith("tmp")] == []


def test_limits_count_all_that_is_inside(ask):
    half = documents.archive({f"{number}.txt": "a" for number in range(limits.MOST_MEMBERS // 2 + 1)})
    with pytest.raises(Unreadable, match="over 500 files"):
        ask("a.zip", documents.archive({"a.zip": half, "b.zip": half}))
    with pytest.raises(Unreadable, match="unpacks to"):
        ask("a.zip", documents.archive({"a.docx": documents.bomb()}))
