"""Writes the samples in this folder, so that the readers are tested on files that other software made.

Needs reportlab, pypdf, cryptography and python-docx. The samples are committed; tests do not run this.
"""

from pathlib import Path

import docx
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


if __name__ == "__main__":
    write_report()
    write_encrypted("locked.pdf", "secret")
    write_encrypted("restricted.pdf", "")
    write_minutes()
