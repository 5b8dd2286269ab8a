"""What a student wrote is shown, and can neither run nor fetch anything."""

import base64
import io
import json
import random
import re
from html.parser import HTMLParser

import pytest
from PIL import Image, PngImagePlugin
from support import write

from autograder.course.layout import Course
from autograder.web.display import figures, markdown, notebook
from autograder.web.display.figures import Figures
from autograder.web.marking.guide import guide_to
from autograder.web.staff.search import matches

pytestmark = pytest.mark.quick


def picture(kind="PNG", size=(8, 6), **options):
    data = io.BytesIO()
    Image.new("RGB", size, "red").save(data, kind, **options)
    return data.getvalue()


def encoded(data):
    return base64.b64encode(data).decode()


class Inert(HTMLParser):
    """Fails on any tag or attribute that could run or fetch something."""

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "iframe", "object", "link", "style", "svg", "form", "meta")
        for name, value in attributes:
            assert not name.startswith("on") and name not in ("href", "style", "srcset", "id")
            assert name != "src" or value.startswith("data:image/")


def shown(text, **pictures):
    html = str(markdown.Markdown().render(text, pictures))
    Inert().feed(html)
    return html


def test_markdown_and_mathematics():
    html = shown("**Bold** $x_1 < \\lambda$\n\n$$\\frac{a}{b}$$\n\n| a |\n|--:|\n| 1 |")
    assert "<strong>Bold</strong>" in html and "<td>1</td>" in html
    assert "<msub><mi>x</mi><mn>1</mn></msub><mo>&lt;</mo><mi>λ</mi>" in html
    assert re.search('display="block".*<mfrac>', html)
    assert "<mtable" in shown("\\begin{align}\na &= b \\\\\nc &= d\n\\end{align}")
    assert shown("$$\\begin{aligned}a &= b\\end{aligned}$$").count("<mtd") == 2
    assert "<mtext>a&lt;b</mtext>" in shown("$\\text{a<b}$")


@pytest.mark.parametrize(
    "latex",
    [
        "\\frac{",
        "{" * 2000,
        "x^2^3",
        "\\sideset{_a}{^b}x",
        "\\def\\a{\\a\\a}\\a",
        "\\newcommand{\\a}{b}\\a",
    ],
)
def test_a_formula_that_cannot_be_drawn_is_shown_as_typed(latex):
    assert f"<code>{latex}</code>" in shown(f"${latex}$")


def test_text_that_is_too_slow_to_parse_is_shown_as_typed(monkeypatch):
    monkeypatch.setattr(markdown, "PAGE_SECONDS", 0.05)
    for slow in ("$$a\n\n" * 2000, "![[" * 10_000, "$x$ " * 10_000):
        assert shown(f"<b>\n\n{slow}").startswith('<pre class="text">&lt;b&gt;')


def test_no_mixture_of_markup_runs_or_fetches_anything():
    pieces = [
        *("$", "$$", "\n\n", "`", "{", "}", '"', "<", ">", "](", "![", "[a]", "\\text{", "&lt;"),
        *("<script>x()</script>", "<img src=x onerror=x()>", "</math>", "<a href=//x.test>"),
        *("[a](javascript:x())", "![a](https://x.test/a.png)", "<https://x.test>", "&#x3c;b>"),
        *("\\href{//x.test}{a}", "\\style{background:url(//x.test)}{a}", "\\class{card}{a}"),
        *("\\color{red}", '\\hspace{1" onclick="x}', "\\begin{matrix}", "\\end{matrix}"),
    ]
    rng = random.Random(1)
    for _ in range(400):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        shown(text), shown(f"${text}$")
    assert "&lt;script&gt;" in shown("<script>x()</script>")


def test_a_figure_keeps_its_pixels_and_nothing_else():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("note", "smuggled")
    for data in (picture(pnginfo=notes) + b"smuggled", picture("JPEG"), picture("GIF")):
        address = re.search('src="data:image/png;base64,(.*?)"', Figures().show(data, "A plot"))
        png = base64.b64decode(address[1])
        assert b"smuggled" not in png and Image.open(io.BytesIO(png)).size == (8, 6)
    for data in (b"", b"<svg/>", picture()[:40], picture("TIFF")):
        assert "cannot be read" in Figures().show(data, "A plot")


def test_pictures_beyond_a_pages_allowance_are_left_out(monkeypatch):
    monkeypatch.setattr(figures, "PAGE_PIXELS", 100)
    page = Figures()
    assert ["<img" in page.show(picture(), "A plot") for _ in range(3)] == [True, True, False]


def test_markdown_shows_pictures_that_were_handed_in():
    assert "<img" in shown("![](./plot)", plot=picture())
    assert "<img" in shown(f"![](data:image/png;base64,{encoded(picture())})")
    assert "https://x.test/a.png was not handed in" in shown("![](https://x.test/a.png)")


def test_a_whole_notebook_with_its_saved_outputs():
    table = "<style>p{}</style><table><tr><td onclick=x()>7<img src=//x.test></table>"
    outputs = [
        {"output_type": "stream", "text": ["epoch 1\n", "epoch 2\n"]},
        {"data": {"text/plain": "<Figure>", "image/png": encoded(picture())}},
        {"data": {"text/html": [table]}},
        {"data": {"text/html": "<script>draw()</script>", "text/plain": "A widget"}},
        {"data": {"image/svg+xml": "<svg onload='x()'/>"}},
        {"data": {"image/png": "é"}},
        {"traceback": ["\x1b[0;31mValueError\x1b[0m: <b>\ud800"]},
        *(None, 3, {"data": 5}, {"data": {"text/plain": {}}}),
    ]
    attachments = {"a.png": {"image/png": encoded(picture())}, "b": 1}
    cells = [
        {"cell_type": "markdown", "source": "# Title\n![](attachment:a.png) ![](out/b.jpg)", "attachments": attachments},
        {"cell_type": "code", "source": "print(1)", "outputs": outputs},
    ]  # fmt: skip
    files = {"hw/a.ipynb": json.dumps({"cells": cells}).encode(), "hw/out/b.jpg": picture("JPEG")}
    html = str(notebook.render(files, "hw/a.ipynb", ["utf-8"]))
    Inert().feed(html)
    html.encode()
    assert html.count("data:image/png") == 3 and html.count("data:image/svg") == 1
    for part in ("<h1>Title", "epoch 2", "<td>7</td>", "A widget", "ValueError: &lt;b&gt;"):
        assert part in html


def test_a_long_notebook_is_cut(monkeypatch):
    monkeypatch.setattr(notebook, "MAX_CHARACTERS", 50)
    cells = [{"cell_type": "markdown", "source": f"Paragraph {n}"} for n in range(20)]
    html = notebook.render({"a.ipynb": json.dumps({"cells": cells}).encode()}, "a.ipynb", ["utf-8"])
    assert "Paragraph 3" in html and "Paragraph 9" not in html and "too long" in html


def test_the_guide_comes_from_the_reference(tmp_path):
    reference = '''
        # Why is it *high*?
        ### BEGIN SOLUTION
        why: str = """It overfits.
            See the gap."""
        ### END SOLUTION
        def curve():
            """Draw both losses."""
    '''
    config = "seed: s\nassignments: {lab: {questions: {why: 1}}}"
    write(tmp_path, {"grading.yml": config, "solutions/lab/lab.py": reference})
    lab = Course(tmp_path).assignment("lab")
    assert guide_to(lab, "why") == ("Why is it *high*?", "It overfits.\nSee the gap.")
    assert guide_to(lab, "curve") == ("Draw both losses.", "")


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("jose garcia", "García, José"),
        ("García, José", "Jose Garcia"),
        ("o'brien", "Siobhán O’Brien"),
        ("O´Brien", "Sean OʼBrien"),
        ("obrien", "Sean O'Brien"),
        ("lukasz soren", "Łukasz Søren"),
        ("nguyen duc", "Nguyễn Đức"),
        ("ISIK", "Işık"),
        ("strauss", "Strauß"),
        ("anne marie", "Anne-Marie"),
        ("민준 김", "김민준"),
    ],
)
def test_search_ignores_accents_order_and_apostrophes(query, name):
    assert matches(query, "id-1", name)
    assert not matches(query, "id-1", "Somebody Else")
