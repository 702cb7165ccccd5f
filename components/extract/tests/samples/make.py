"""Writes some of the samples in this folder, so that the readers are tested on files that other software made.

Needs reportlab, pypdf, cryptography, python-docx, python-pptx, XlsxWriter, LibreOffice, and Node with the npm package
`xlsx`. The samples are committed; tests do not run this. The other samples were written directly, each to show one way
of misreading a document.
"""

import subprocess
from datetime import datetime, time
from pathlib import Path

import docx
import pptx
import xlsxwriter
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm
from pypdf import PdfWriter
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

HERE = Path(__file__).parent


def write_report() -> None:
    pdfmetrics.registerFont(TTFont("Vera", "Vera.ttf"))
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(str(HERE / "report.pdf"), invariant=True)
    canvas.setTitle("Boiler report \N{EN DASH} März")
    canvas.drawString(72, 720, "The boiler is due for service.")
    canvas.drawString(72, 706, "It costs €80 at the café.")
    canvas.showPage()
    canvas.setFont("Vera", 12)
    canvas.drawString(72, 720, "Łodz ﬁle")
    canvas.setFont("STSong-Light", 12)
    canvas.drawString(72, 680, "明天在北京开会")
    canvas.save()


def write_encrypted(name: str, password: str) -> None:
    writer = PdfWriter(clone_from=HERE / "report.pdf")
    writer.remove_page(1, clean=True)
    writer.compress_identical_objects()
    writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(HERE / name)


def write_minutes() -> None:
    document = docx.Document()
    document.core_properties.title = "Minutes & actions"
    document.add_heading("Meeting", 1)
    paragraph = document.add_paragraph("The bo")
    paragraph.add_run("iler").bold = True
    paragraph.add_run(" costs <€80> & more.")
    document.add_heading("Actions", 2)
    for step in ("Call", "Pay"):
        document.add_paragraph(step, style="List Number")
    document.add_paragraph("Soon", style="List Bullet")
    table = document.add_table(rows=2, cols=2)
    for index, text in enumerate(("Part", "Price", "Valve | seal", "007")):
        table.cell(index // 2, index % 2).text = text
    document.sections[0].footer.paragraphs[0].text = "Internal"
    document.save(str(HERE / "minutes.docx"))


def write_harvest() -> None:
    deck = pptx.Presentation()
    crops, barns, hidden, _ = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 5, 6, 6))
    crops.shapes.title.text, barns.shapes.title.text = "Harvest", "Barns"
    body = crops.placeholders[1].text_frame
    body.text = "Oats"
    item = body.add_paragraph()
    item.level = 1
    for text in ("10", "6", " grains"):
        item.add_run().text = text
    item.runs[1].font._element.set("baseline", "30000")
    crops.notes_slide.notes_text_frame.text = "Speak slowly"

    table = barns.shapes.add_table(3, 2, Cm(1), Cm(4), Cm(9), Cm(4)).table
    for index, text in enumerate(("Barn", "Crop", "North", "oats", "", "rye")):
        table.cell(index // 2, index % 2).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    data = CategoryChartData()
    data.categories = ["May", "June"]
    data.add_series("Tonnes", (4, 2.5))
    barns.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, Cm(12), Cm(4), Cm(9), Cm(9), data)

    hidden.element.set("show", "0")
    for top, text in ((9, "Below"), (2, "Above")):
        hidden.shapes.add_textbox(Cm(1), Cm(top), Cm(9), Cm(2)).text_frame.text = text
    deck.save(str(HERE / "harvest.pptx"))


def convert_tank() -> None:
    for kind in ("odt:writer8", "rtf", "docx:MS Word 2007 XML", "epub"):
        command = ["soffice", "--headless", "--infilter=HTML (StarWriter)", "--convert-to", kind, "tank.html"]
        subprocess.run(command, cwd=HERE, check=True)


def write_stock() -> None:
    with xlsxwriter.Workbook(HERE / "stock.xlsx") as book:
        sheet, style = book.add_worksheet("Stock"), book.add_format
        sheet.merge_range("A1:H1", "Stock of the barns")
        for area, name in [("A2:A3", "barn"), ("B2:B3", "zip"), ("C2:D2", "2025"), ("E2:F2", "2026")]:
            sheet.merge_range(area, name)
        sheet.write_row("C3", ["fee", "cost", "fee", "cost", "due", "memo"])
        sheet.merge_range("A4:A5", "North")
        sheet.write("A6", "South")
        formats = ["00000\\-0000", "0.0%", "#,##0.00\\ [$€-407]", '0.0 "kg"', "General", "yyyy-mm-dd"]
        for row, fee in enumerate([0.045, 0.5, 0.25], 3):
            for column, value in enumerate([21340007 + row, fee, 1234.5, 2.5, row, datetime(2026, 3, row)]):
                sheet.write(row, column + 1, value, style({"num_format": formats[column]}))
        sheet.write_rich_string("H4", "10", style({"font_script": 1}), "6", " litres")
        sheet.write("H5", "sold", style({"font_strikeout": True}))
        sheet.write("H6", "ü", style({"font_name": "Wingdings"}))
        sheet.write_comment("A6", "Roof leaks", {"author": "Ann"})
        sheet.set_row(4, options={"hidden": True})
        sheet.set_column("F:F", options={"hidden": True})
        sheet = book.add_worksheet("Codes")
        sheet.write_row("A1", ["phone", "order", "zip", "opens", "paid", "thousands", "site"])
        formats = ["[<=9999999]###-####;(###) ###-####", '"INV-"0000', "00000", "hh:mm", "General", "#,##0,"]
        for column, value in enumerate([2125550123, 42, 75001, time(9, 30), True, 1234567]):
            sheet.write(1, column, value, style({"num_format": formats[column]}))
        sheet.write_url("G2", "https://example.org/plan", string="plan")
        sheet.hide()
    for kind in ("ods", "xls"):
        subprocess.run(["soffice", "--headless", "--convert-to", kind, "stock.xlsx"], cwd=HERE, check=True)
    script = "x = require('xlsx'); x.writeFile(x.readFile('stock.xlsx', {cellStyles: true}), 'stock.xlsb')"
    subprocess.run(["node", "-e", script], cwd=HERE, check=True)


if __name__ == "__main__":
    write_report()
    write_encrypted("locked.pdf", "secret")
    write_encrypted("restricted.pdf", "")
    write_minutes()
    write_harvest()
    convert_tank()
    write_stock()
