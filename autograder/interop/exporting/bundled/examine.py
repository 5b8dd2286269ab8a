"""Grades one submission in Gradescope's layout: ../submission becomes ../results/results.json.

A grader fault ends it with an error and writes nothing, for its caller to report.
"""

import json
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

sys.path.append(str(Path(__file__).resolve().with_name("package")))

from autograder.course.layout import Assignment, Course
from autograder.errors import AutograderError
from autograder.files.folder import read_files
from autograder.judges.local import Judges
from autograder.reports.feedback_plan import STATUSES, number, visible
from autograder.reports.terminal import print_result, question_text
from autograder.result import Question, Result


def grade(assignment: Assignment, submission: Path, sandbox: bool | None) -> Result:
    try:
        files = read_files(submission)
    except AutograderError as error:
        return assignment.ungraded("", "unreadable", str(error))
    with Judges(assignment, 1, sandbox) as judges:
        return judges.submit("", files).result()


def late_penalty(assignment: Assignment, metadata: Path) -> float:
    """By grading.yml. Where Gradescope gives these students a later deadline, that one holds."""
    policy = assignment.config
    if not (policy.late_penalty and metadata.exists()):
        return 0.0
    about = json.loads(metadata.read_bytes())
    users = about.get("users") or []
    ids = {str(user.get(key)).casefold() for user in users for key in ("email", "sid")}
    ids |= {name.partition("@")[0] for name in ids}
    ids |= {group.casefold() for who, group in policy.group_of.items() if who.casefold() in ids}
    later = [until for who, until in policy.extensions.items() if who.casefold() in ids]
    dates = [(holder.get("assignment") or {}).get("due_date") for holder in (about, *users)]
    deadline = policy.deadline(assignment.course.config.timezone, [*later, *filter(None, dates)])
    assert deadline
    handed_in = datetime.fromisoformat(about["created_at"])
    return policy.penalty(handed_in, deadline, assignment.max_score)


def _public(question: Question) -> tuple[bool, str]:
    """Whether its public checks passed, and feedback that owes nothing to the hidden ones."""
    checks = [check for check in question.checks if check.public]
    passed = all(check.verdict == "passed" for check in checks)
    share = sum(check.verdict == "passed" for check in checks)
    alone = Question(question.name, share, len(checks), checks=checks)
    return passed, question_text(alone) if checks else "It has no public checks."


def report(assignment: Assignment, result: Result, penalty: float) -> dict[str, Any]:
    """No entry is `hidden`, which would keep the total from students for good."""
    earned, graded = result.score or 0.0, result.status == "graded"
    lines = [f"Graded {result.file}." if graded else f"{STATUSES[result.status]}. {result.reason}"]
    if penalty:
        lines.append(f"Handed in late: the penalty is {number(penalty)} points.")
    public, scored, facts = [], [], {}
    for question in result.questions:
        title = question.title or question.name
        passed, advice = _public(question) if graded else (False, lines[0])
        text = question_text(question, assignment.config.release_details) if graded else lines[0]
        if any(check.public for check in question.checks):
            entry = {"name": f"{title}: public checks", "output": advice, "visibility": "visible"}
            public.append(entry | {"status": "passed" if passed else "failed"})
        marks = {"score": question.score, "max_score": question.max_score}
        scored.append(
            {"name": title, "output": text, "visibility": "after_published"}
            | ({} if question.marked_by_staff else marks)
        )
        hidden = [check.verdict == "passed" for check in question.checks if not check.public]
        facts[question.name] = marks | {"text": text, "public": (passed, advice), "hidden": hidden}
    return {
        "score": round(max(earned - penalty, 0), 6),
        "output": visible("\n".join(lines + result.notes)),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": public + scored,
        "extra_data": facts,  # for bridge.py
    }


def main() -> None:
    home = Path(__file__).resolve().parents[1]
    sandbox = None if "--sandbox-if-possible" in sys.argv else True
    (assignment,) = Course(home / "source" / "course").assignments
    result = grade(assignment, home / "submission", sandbox)
    if result.status == "grader_fault":
        sys.exit(" ".join(result.flags))
    penalty = late_penalty(assignment, home / "submission_metadata.json")
    draft = home / "results" / "draft.json"
    draft.write_text(json.dumps(report(assignment, result, penalty)), encoding="utf-8")
    draft.replace(draft.with_name("results.json"))
    print(f"Isolation: {result.isolation}")  # staff alone see what is printed
    print_result(assignment.title, replace(result, notes=[]))
    for check in (check for question in result.questions for check in question.checks):
        if check.detail and not check.public:
            print(visible(f"\n{check.id}\n{check.detail}\n{check.printed}".rstrip()))


if __name__ == "__main__":
    main()
