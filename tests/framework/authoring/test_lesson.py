"""How a reference and its lesson become a notebook's cells, and what `build` refuses at once."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

from autograder import AutograderError, Course
from autograder.authoring.handout import public_files
from autograder.authoring.lesson import lesson_cells
from autograder.course.stubs import stub_source

pytestmark = pytest.mark.quick

CONFIG = """
    seed: 0123456789abcdef
    assignments:
      a:
        questions: {q: 1, why: {points: 1, marked_by: staff}}
"""
SCRIPT = """
    import math

    # Split.
    ### BEGIN SOLUTION
    low, high = 1, 2
    ### END SOLUTION

    middle = (low + high) / 2

    middle

    for step in range(3):
        middle += step

    total = 0
    ### BEGIN SOLUTION
    total += middle
    ### END SOLUTION
    print(total)

    # Why $\\frac{1}{2}$?
    ### BEGIN SOLUTION
    why = "A guide."
    ### END SOLUTION
"""


def assignment_of(folder, files):
    return Course(write(folder, {"grading.yml": CONFIG} | files)).assignment("a")


def first_lines(folder, files):
    cells = lesson_cells(assignment_of(folder, {"solutions/a/a.py": SCRIPT} | files))
    return [cell.source.partition("\n")[0] or cell.kind for cell in cells]


def test_without_a_lesson_a_script_keeps_its_order(tmp_path):
    assert first_lines(tmp_path, {}) == [
        "import math", "# Split.", "middle = (low + high) / 2", "for step in range(3):",
        "total = 0", r"Why $\frac{1}{2}$?", "written",
    ]  # fmt: skip


def test_given_code_follows_the_answer_above_it(tmp_path):
    lesson = "One\n<!-- stub: high -->\nTwo\n<!-- answer: why -->\nThree\n<!-- stub: total -->"
    assert first_lines(tmp_path, {"solutions/a/lesson.md": lesson}) == [
        "import math", "One", "# Split.", "middle = (low + high) / 2", "for step in range(3):",
        "Two", r"Why $\frac{1}{2}$?", "written", "Three", "total = 0",
    ]  # fmt: skip


def test_a_written_answer_that_a_test_reads_stays_a_variable(tmp_path):
    lines = first_lines(tmp_path, {"assignments/a/test_public.py": "student.why"})
    assert lines[-1] == r"# Why $\frac{1}{2}$?"


def test_fences_are_read_as_markdown_reads_them(tmp_path):
    lesson = "````text\n```python\nx = 1\n```\n````\n~~~ Python\nx = 2\n~~~~\n- ```python\n  x = 3\n  ```"
    cells = lesson_cells(assignment_of(tmp_path, {"solutions/a/a.py": "", "solutions/a/lesson.md": lesson}))  # fmt: skip
    assert [cell.source for cell in cells if cell.kind == "code"] == ["x = 2"]


def test_a_packages_notebook_holds_only_what_staff_mark(tmp_path):
    files = {
        "solutions/a/a/m.py": "def f(): return 1",
        "solutions/a/lesson.md": "<!-- stub: m.f -->",
    }
    cells = lesson_cells(assignment_of(tmp_path, files))
    assert [(cell.kind, cell.source) for cell in cells] == [
        ("markdown", "> Your turn: `f` in `a/m.py`."),
        ("written", ""),
    ]


REGION = "### BEGIN SOLUTION\n{}\n### END SOLUTION\n"
REFUSED = {
    "needs math, but only the solution": {"solutions/a/a.py": REGION.format("import math") + "x = math.pi"},
    "students do not get": {"solutions/a/a.py": "import private", "solutions/a/private.py": ""},
    "Add `answer: figure`": {"solutions/a/a.py": REGION.format("why, ax = plt.subplots()")},
    "belongs in a/__init__.py": {"solutions/a/a/m.py": "why = 'A guide.'"},
    "only Python files": {"solutions/a/a/m.py": "", "solutions/a/a/data.csv": "1"},
    "old.py is not made from the reference": {"solutions/a/a/m.py": "", "assignments/a/a/old.py": ""},
    "solution text, from solutions/a/a/m.py": {
        "solutions/a/a/m.py": REGION.format("x = min(1, 2) + max(3, 4) * abs(5)"),
        "assignments/a/notes.txt": "min(1,2)+max(3,4)*abs(5)",
    },
}  # fmt: skip


@pytest.mark.parametrize("message", REFUSED)
def test_a_reference_that_makes_no_usable_stub_is_refused(tmp_path, message):
    with pytest.raises(AutograderError, match=message):
        public_files(assignment_of(tmp_path, REFUSED[message]))


def test_a_short_answer_is_not_found_in_its_own_blank(tmp_path):
    source = "import math\n" + REGION.format("q = 'No'")
    assert (
        b"q = None" in public_files(assignment_of(tmp_path, {"solutions/a/a.py": source}))["a.py"]
    )


STATEMENTS = [
    "x = {0}", "x, y = {0}, x", "z: int = {0}", "x += {0}", "print({0}, y)", "import {0}",
    "for k in [{0}]:\n    y = k", "def f(x):\n    return {0}", "class C:\n    size = {0}",
    "with {0} as z:\n    pass", "x = 1; y = {0}", "# {0}", "",
]  # fmt: skip
BLOCKS = st.tuples(st.booleans(), st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=3))


@given(st.lists(BLOCKS, max_size=5))
def test_any_script_keeps_its_secrets_and_its_order(tmp_path_factory, blocks):
    source = REGION.format("q = secret")
    for is_secret, statements in blocks:
        text = "\n".join(statements).format("secret" if is_secret else "given")
        source += REGION.format(text) if is_secret else f"{text}\n"
    files = {"solutions/a/a.py": source.encode(), "tests/hidden/a/test_a.py": "student.x"}
    assignment = assignment_of(tmp_path_factory.mktemp("script"), files)
    stub = stub_source(assignment)
    assert "secret" not in stub and stub.count("given") == source.count("given")
    for whole in stub, source:
        cells = [ast.parse(cell.source).body for cell in lesson_cells(assignment, whole)]
        assert [ast.dump(node) for cell in cells for node in cell] == [
            ast.dump(node) for node in ast.parse(whole).body
        ]


def test_a_blank_that_sets_no_name_is_placed_by_its_prompt(tmp_path):
    script = """
        table = {}

        # Add the key `size`.
        ### BEGIN SOLUTION
        table["size"] = 2
        ### END SOLUTION
    """
    files = {"solutions/a/a.py": script, "solutions/a/lesson.md": "Now:\n\n<!-- stub: size -->"}
    assert first_lines(tmp_path, files)[:3] == ["table = {}", "Now:", "# Add the key `size`."]


def test_another_assignments_fault_says_why_it_matters(tmp_path):
    files = {
        "grading.yml": CONFIG + "      b: {questions: {q: 1}}",
        "solutions/a/a.py": SCRIPT,
        "solutions/b/b.py": "grid = [\n### BEGIN SOLUTION\n1,\n### END SOLUTION\n]",
    }
    with pytest.raises(AutograderError, match=r"(?s)Move the markers.*solutions of b too"):
        public_files(assignment_of(tmp_path, files))
