"""Grades our own handouts' notebooks, filled in, beside the same answers as scripts."""

import argparse
import ast
import re
import shutil
import tempfile
from pathlib import Path

import nbformat
from common import grade, read_scores

OURS = Path(__file__).parents[1]


def filled_in(name: str, script: str) -> nbformat.NotebookNode:
    """The handout's notebook, with each function and class taken from the script."""
    answers = {
        node.name: ast.get_source_segment(script, node)
        for node in ast.parse(script).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    notebook = nbformat.read(OURS / f"assignments/{name}/{name}.ipynb", 4)
    helpers = [text for key, text in answers.items() if key.startswith("_")]
    imports = re.findall(r"(?m)^(?:import|from) .*", script)
    for cell in notebook.cells:
        if cell.cell_type == "code" and "NotImplementedError" in cell.source:
            parts = [
                answers.get(getattr(node, "name", ""), ast.unparse(node))
                for node in ast.parse(cell.source).body
            ]
            cell.source = "\n\n".join([*imports, *helpers, *parts])
            helpers, imports = [], []
    return notebook


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=50)
    count = parser.parse_args().submissions
    print("| Assignment | Scripts, CPU ms each | Notebooks | Ratio |\n|---|--:|--:|--:|")
    for name in sorted(path.name for path in (OURS / "solutions").iterdir()):
        script = (OURS / f"solutions/{name}/{name}.py").read_text(encoding="utf-8")
        forms = {"py": script, "ipynb": nbformat.writes(filled_in(name, script))}
        costs, scores = [], []
        for suffix, text in forms.items():
            with tempfile.TemporaryDirectory() as scratch:
                course, work = Path(scratch, "course"), Path(scratch, "class")
                for part in ("assignments", "solutions", "tests/hidden"):
                    shutil.copytree(OURS / part, course / part)
                shutil.copy(OURS / "grading.yml", course)
                work.mkdir()
                for number in range(count):
                    own = text.replace("BEGIN SOLUTION", f"by {number}")
                    (work / f"s{number}.{suffix}").write_text(own, encoding="utf-8")
                costs.append(1000 * grade(course, work, 1, name).cpu / count)
                scores.append(read_scores(course / "out/grades.csv"))
        if scores[0] != scores[1]:
            raise SystemExit(f"The notebooks of {name} score differently.")
        print(
            f"| {name} | {costs[0]:.0f} | {costs[1]:.0f} | {costs[1] / costs[0]:.2f} |", flush=True
        )


if __name__ == "__main__":
    main()
