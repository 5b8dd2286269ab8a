from support import autograder, write

SUITE = '''
import pytest
from autograder import assert_close

@pytest.mark.question("squares")
def test_squares(student, reference):
    """Squares, element by element."""
    values = [0.5, 1.5, 2.5, 3.5, {last}]
    assert_close(student.squares(values), reference.squares(values))
'''


def test_pages_show_public_checks_in_full_and_hidden_ones_not(tmp_path):
    course = write(
        tmp_path,
        {
            "grading.yml": "seed: 1\nassignments: {maths: {questions: {squares: 2}}}",
            "solutions/maths/maths.py": "def squares(xs):\n    return [x * x for x in xs]",
            "tests/hidden/maths/test_maths.py": SUITE.format(last=86421.5),
            "assignments/maths/test_public.py": SUITE.format(last=4.5),
            "class/kim.py": "def squares(xs):\n    print(xs)\n    return [x**3 for x in xs]",
            "class/이 서연.py": "def squares(xs):\n    return [x * x * x for x in xs]",
            "class/lee.py": "def squares(xs):\n    raise ValueError(f'<script>{xs}')",
        },
    )
    out = course / "out"
    autograder("grade", "maths", "class", "--out", out, "--jobs", 1, cwd=course)
    pages = {page.stem: page.read_text(encoding="utf-8") for page in out.glob("feedback/*")}
    assert pages.keys() == {"kim", "이 서연", "lee"}
    assert not any("86421" in page or "<script" in page for page in pages.values())
    assert "86421" in (out / "results.json").read_text(encoding="utf-8")
    assert "x**3" in pages["kim"] and '<svg class="plot"' in pages["kim"]
