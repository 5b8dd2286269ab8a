"""Grades a scikit-learn class and a PyTorch class, with no settings, beside a pytest process each."""

import argparse
import tempfile
from pathlib import Path

from common import COURSE, fresh_course, grade, plain_pytest, read_scores

FAULTS = {
    "tables": [
        ("table.median()", "table.mean()"),
        (".groupby(groups).mean()", ".groupby(groups).sum()"),
        ("StandardScaler(), ", ""),
        ("KMeans(k,", "KMeans(k + 1,"),
        ("cv=3", "cv=4"),
    ],
    "network": [
        (" / (1 - ratio)", ""),
        ("(w**2).sum()", "(w**2).mean()"),
        ("torch.tanh", "torch.relu"),
        (", weight_decay=decay", ""),
        ("optimizer.zero_grad()", "pass"),
    ],
}


def write_class(folder: Path, name: str, count: int) -> Path:
    """Every second one has a fault, and no two return the same last digits."""
    reference = (COURSE / f"solutions/{name}/{name}.py").read_text(encoding="utf-8")
    folder.mkdir()
    for number in range(count):
        source = reference.replace(*FAULTS[name][number // 2 % 5]) if number % 2 else reference
        source = source.replace("return 1.0 *", f"return {1 + (number + 1) * 1e-14!r} *")
        (folder / f"s{number:05}.py").write_text(source, encoding="utf-8")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(FAULTS))
    parser.add_argument("--submissions", type=int, default=200)
    parser.add_argument("--pytest", type=int, default=10, help="submissions for plain pytest")
    options = parser.parse_args()
    print("| Class | Our CPU ms each | pytest's | Ratio | Peak MB |\n|---|--:|--:|--:|--:|")
    for name in options.names:
        with tempfile.TemporaryDirectory() as scratch:
            course = fresh_course(Path(scratch, "course"))
            work = write_class(Path(scratch, "class"), name, options.submissions)
            ours = grade(course, work, 1, name)
            theirs, scores = plain_pytest(course, name, sorted(work.iterdir())[: options.pytest], 1)
            if different := scores.items() - read_scores(course / "out/grades.csv").items():
                raise SystemExit(f"pytest disagrees on {name}: {different}")
        each, their_each = ours.cpu / options.submissions, theirs.cpu / len(scores)
        figures = f"{1000 * each:.0f} | {1000 * their_each:.0f} | {their_each / each:.1f}"
        print(f"| {name} | {figures} | {ours.megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
