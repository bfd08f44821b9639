"""Documents made on the spot."""

import io
import zipfile

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from fpdf import FPDF
from PIL import Image, ImageDraw, ImageFont
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
LEASE = """Tenancy agreement

1. Rent
The rent is 900 euros a month, paid in advance. It is due on the first working day.

2. Deposit
The tenant pays a deposit of two months' rent. It is returned within thirty days of leaving.

3. Pets
No animals may be kept at the property without the landlord's written consent.

Smoking
Smoking is forbidden in all rooms and on the stairs.

Notice
Either party may end this agreement with three months' notice in writing.
"""


def archive(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as made:
        for name, content in files.items():
            made.writestr(name, content)
    return file.getvalue()


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def picture(text):
    image = Image.new("RGB", (1000, 200), "white")
    ImageDraw.Draw(image).text((30, 70), text, "black", ImageFont.load_default(44))
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def pdf(password=None, scan=None):
    made = FPDF()
    made.set_font("helvetica", size=10)
    if password:
        made.set_encryption(password, password)
    made.add_page()
    with made.text_columns(ncols=2, balance=True) as columns:
        filler = "Some more words fill this column with text. " * 12
        columns.write(
            f"{filler}The boiler must be serviced by a licensed "
            f"engineer every eighteen months without fail. {filler * 2}"
        )
    made.add_page()
    with made.table(repeat_headings=0) as table:
        for row in [("Part", "Supplier", "Price"), *((f"Bolt{n}", f"Maker{n}", f"{n}.50") for n in range(40))]:
            table.row(row)
    if scan:
        made.add_page()
        made.image(io.BytesIO(picture(scan)), w=180)
    return bytes(made.output())


def word():
    made = docx.Document()
    made.sections[0].header.paragraphs[0].text = "Reference code ZX81"
    made.add_heading("Holidays")
    made.add_paragraph("Staff get 27 days of leave.")._p.append(
        parse_xml(
            f"<w:r {W}><w:pict><w:txbxContent><w:p><w:r><w:t>The mascot "
            "is an otter.</w:t></w:r></w:p></w:txbxContent></w:pict></w:r>"
        )
    )
    table = made.add_table(2, 2)
    for cell, text in zip(table._cells, ("Office", "Desks", "Lisbon", "14"), strict=True):
        cell.text = text
    notes = (
        f'<w:footnotes {W}><w:footnote w:id="2"><w:p><w:r><w:t>Interns '
        "receive vouchers.</w:t></w:r></w:p></w:footnote></w:footnotes>"
    )
    part = docx.opc.part.Part(
        docx.opc.packuri.PackURI("/word/footnotes.xml"), "application/xml", notes.encode(), made.part.package
    )
    made.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    return saved(made)


def slides():
    made = pptx.Presentation()
    first, second = (made.slides.add_slide(made.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text = "Roadmap"
    first.notes_slide.notes_text_frame.text = "Launch is in October."
    data = CategoryChartData()
    data.categories = ["Spring", "Autumn"]
    data.add_series("Revenue", (31, 58))
    second.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 900, 900, data)
    table = second.shapes.add_table(2, 2, 0, 0, 900, 900).table
    for at, text in enumerate(("Team", "Size", "Design", "6")):
        table.cell(*divmod(at, 2)).text = text
    return saved(made)


def workbook():
    made = openpyxl.Workbook()
    made.active.title = "Empty"
    sheet = made.create_sheet("Stock")
    for row in (
        [],
        [None, "Stock on hand"],
        [],
        [None, "Item", "Units"],
        [None, "Pens", 12],
        [None, "Ink", 0.1 + 0.2],
        [None, "Total", 12.3],
    ):
        sheet.append(row)
    return saved(made)


def bomb():
    with (
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("word/document.xml", "w") as member,
    ):
        for _ in range(1100):
            member.write(bytes(1 << 20))
    return file.getvalue()
