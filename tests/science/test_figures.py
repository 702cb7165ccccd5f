"""Figures come back as pictures, and leave in workbooks and documents."""

import io
import zipfile

import docx
import openpyxl
from PIL import Image
from sandbox import SandboxTest

RED, BLUE = (255, 0, 0), (0, 0, 255)

CHART = """
import io
sales = pd.DataFrame({"region": ["north", "south"], "units": [3, 5]})
sales.plot.bar(x="region").figure.savefig(png := io.BytesIO())
"""


def colours(png: bytes) -> set[object]:
    return {colour for _, colour in Image.open(io.BytesIO(png)).convert("RGB").getcolors(1 << 24) or []}


class Pictures(SandboxTest):
    def test_a_dataframes_plot_that_is_left_open_comes_back(self) -> None:
        reply = self.reply("plt.figure(); pd.DataFrame({'n': [1, 3]}).plot.bar(color='red'); result = 7")
        self.assertEqual((reply.result, reply.stdout, len(reply.pictures)), (7, "", 1))
        self.assertIn(RED, colours(reply.pictures[0]))

    def test_each_figure_that_is_shown_comes_back_once_and_in_order(self) -> None:
        for show in ("plt.show()", "plt.gcf().show()", "display(plt.gcf())", "plt.show(block=False); plt.close()"):
            with self.subTest(show):
                draw = f"for colour in ('red', 'blue'): plt.bar([1], [1], color=colour); {show}"
                pictures = self.reply(f"import matplotlib; matplotlib.use('Agg')\n{draw}").pictures
                self.assertEqual([colours(png) & {RED, BLUE} for png in pictures], [{RED}, {BLUE}])

    def test_a_figure_that_was_saved_and_closed_does_not(self) -> None:
        reply = self.reply(
            "plt.plot([1, 2]); [plt.savefig(f'a.{kind}') for kind in ('png', 'svg', 'pdf')]; plt.close()"
        )
        self.assertEqual(reply.pictures, [])
        starts = {file.suffix: file.read_bytes()[:4] for file in self.sandbox.workspace.iterdir()}
        self.assertEqual(starts, {".png": b"\x89PNG", ".svg": b"<?xm", ".pdf": b"%PDF"})
        self.assertEqual(self.sandbox.denials(), [])

    def test_pictures_are_bounded_in_size_and_number(self) -> None:
        [huge] = self.reply("plt.figure(figsize=(40, 20), dpi=300); plt.plot([1, 2])").pictures
        self.assertLessEqual(Image.open(io.BytesIO(huge)).width, 1600)
        many = self.reply("for n in range(11): plt.figure(figsize=(1, 1)).text(0, 0, n)")
        self.assertEqual(len(many.pictures), 10)
        self.assertIn("first 10 of 11", many.note or "")

    def test_layout_engines_styles_and_mathematical_text_work(self) -> None:
        reply = self.reply(
            "plt.style.use('ggplot'); figure, axes = plt.subplots(2, 2, layout='constrained')\n"
            r"figure.suptitle(r'$\sum_i \alpha^2$ Ж', family='serif', weight='bold')"
            "\npd.Series(range(40), pd.date_range('2024', periods=40)).plot(ax=axes[0, 0], logy=True)\n"
            "figure.colorbar(axes[1, 1].imshow(np.eye(3)));"
        )
        self.assertEqual((len(reply.pictures), reply.stdout, self.sandbox.denials()), (1, "", []))

    def test_a_figure_that_cannot_be_drawn_is_an_error(self) -> None:
        self.assertIn("ValueError", self.error(r"plt.title(r'$\nonsense$')"))

    def test_errors_in_native_code_are_exceptions_that_a_script_survives(self) -> None:
        attempts = {
            "plt.triplot([0, 1, 2], [0, 1, 2])": "RuntimeError",  # longjmp, and then a C++ exception
            "matplotlib.ft2font.FT2Font(io.BytesIO(b'no font'))": "RuntimeError",
            "plt.contour(np.eye(2), algorithm='serial', nchunk=-1)": "ValueError",
            "kiwisolver.Solver().removeEditVariable(kiwisolver.Variable())": "UnknownEditVariable",
            "matplotlib._path.is_sorted_and_has_non_nan(np.eye(2))": "ValueError",
        }
        for attempt, expected in attempts.items():
            with self.subTest(attempt):
                reply = self.reply(
                    f"import io, kiwisolver, matplotlib\ntry: {attempt}\n"
                    "except Exception as error: result = type(error).__name__\n"
                    "plt.close(); plt.tricontourf([0, 1, 0], [0, 0, 1], [1, 2, 3]); plt.title('after')"
                )
                self.assertEqual((reply.result, len(reply.pictures)), (expected, 1))


class Reports(SandboxTest):
    def test_a_workbook_holds_a_table_and_a_chart(self) -> None:
        self.reply(
            f"{CHART}\nfrom openpyxl.drawing.image import Image\nwith pd.ExcelWriter('a.xlsx') as book:\n"
            "    sales.to_excel(book, sheet_name='Sales', index=False)\n"
            "    book.sheets['Sales'].add_image(Image(png), 'D2')"
        )
        file = self.sandbox.workspace / "a.xlsx"
        self.assertEqual([*openpyxl.load_workbook(file)["Sales"].values][1:], [("north", 3), ("south", 5)])
        with zipfile.ZipFile(file) as workbook:
            self.assertGreater(len(colours(workbook.read("xl/media/image1.png"))), 2)
        self.assertEqual(self.result("pd.read_excel('a.xlsx')['units']"), [3, 5])

    def test_a_word_document_holds_text_a_table_and_a_chart(self) -> None:
        self.reply(
            f"{CHART}\nimport docx\nreport = docx.Document()\nreport.add_heading('Ventes d’été')\n"  # noqa: RUF001
            "report.sections[0].header.paragraphs[0].text = 'Draft'\n"
            "report.add_table(1, 1, 'Table Grid').cell(0, 0).text = 'north'\n"
            "report.add_picture(png)\nreport.save('a.docx')"
        )
        report = docx.Document(str(self.sandbox.workspace / "a.docx"))
        found = (report.paragraphs[0].text[:6], report.tables[0].cell(0, 0).text, len(report.inline_shapes))
        self.assertEqual(found, ("Ventes", "north", 1))
        self.assertEqual(
            self.result("import docx; docx.Document('a.docx').sections[0].header.paragraphs[0].text"), "Draft"
        )
        self.assertEqual(self.sandbox.denials(), [])

    def test_a_pdf_holds_text_a_table_and_a_chart(self) -> None:
        self.reply(
            f"{CHART}\nfrom matplotlib.font_manager import findfont\n"
            "from reportlab.lib.styles import ParagraphStyle\nfrom reportlab.pdfbase import pdfmetrics, ttfonts\n"
            "from reportlab.platypus import Image, Paragraph, SimpleDocTemplate, Table\n"
            "pdfmetrics.registerFont(ttfonts.TTFont('DejaVu', findfont('DejaVu Sans')))\n"
            "title = Paragraph('Продажи', ParagraphStyle('title', fontName='DejaVu'))\n"
            "SimpleDocTemplate('a.pdf').build([title, Table(sales.values.tolist()), Image(png, 320, 240)])"
        )
        text = str(self.sandbox.client.call("read_file", path="a.pdf"))
        self.assertTrue("Продажи" in text and "south" in text, text)
        self.assertIn(b"/Subtype /Image", (self.sandbox.workspace / "a.pdf").read_bytes())
        self.assertEqual(self.sandbox.denials(), [])
