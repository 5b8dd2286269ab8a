"""What Run All does at each kind of failing cell, in a real kernel."""

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from support import autograder, write

CHECK = "autograder.check()"
COURSE = {
    "grading.yml": "seed: 0123456789abcdef\nassignments:\n"
    "  a: {questions: {q: 1, plot: {points: 1, marked_by: staff, answer: figure}}}",
    "solutions/a/a.py": """
        import matplotlib.pyplot as plt

        ### BEGIN SOLUTION
        size = 3
        ### END SOLUTION

        double = 2 * size

        found = []

        ### BEGIN SOLUTION
        found.append(double)
        ### END SOLUTION

        first = found[0]

        ### BEGIN SOLUTION
        plot, ax = plt.subplots()
        ax.plot(found)
        ### END SOLUTION
    """,
    "assignments/a/test_public.py": "def test_size(student):\n    assert student.size > 0",
    "solutions/a/lesson.md": "<!-- stub: size -->\n```python\nprint(double)\n```\n<!-- stub: found -->",
    "tests/hidden/a/test_a.py": """
        import pytest

        @pytest.mark.question("q")
        def test_first(student):
            assert student.first == 6
    """,
}


def test_only_an_error_in_the_students_own_code_stops_the_run(tmp_path):
    autograder("build", "--out", "out", cwd=write(tmp_path, COURSE))
    document = nbformat.read(tmp_path / "out/a/a.ipynb", 4)
    document.cells = [c for c in document.cells if not c.source.startswith("autograder.check")]
    document.cells += map(nbformat.v4.new_code_cell, ["plot = plt.subplots()", CHECK])
    document.cells += map(
        nbformat.v4.new_code_cell,
        ["double = 1", "first = found[0]", "double / 0", "print('never')"],
    )
    resources = {"metadata": {"path": tmp_path / "out/a"}}
    with pytest.raises(CellExecutionError, match="ZeroDivisionError"):
        NotebookClient(document, timeout=300, resources=resources).execute()
    shown = {c.source: c.outputs for c in reversed(document.cells) if c.cell_type == "code"}
    for cell in "double = 2 * size", "print(double)":
        assert [o.text for o in shown[cell]] == [
            "This cell needs size, which is not written yet.\n"
        ]
    assert "needs the code above it" in shown["first = found[0]"][0].text
    assert [output.ename for output in document.cells[-3].outputs] == ["IndexError"]
    checked = shown[CHECK][0].data["text/plain"]
    assert "size is not written yet" in checked and "1 figure" not in checked
    assert not shown["print('never')"]
