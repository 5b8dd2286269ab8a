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
from autograder.files.atomic import write_atomically
from autograder.files.folder import read_files
from autograder.judges.local import Judges
from autograder.reports.feedback_plan import STATUSES
from autograder.reports.terminal import print_result, question_text
from autograder.reports.text import number, visible
from autograder.result import Question, Result

HELD = "THIS SCORE IS PROVISIONAL. Points may have been lost through no fault of yours. Tell staff."
NO_SANDBOX = "This was graded without the sandbox, which cannot start on this machine."


def grade(assignment: Assignment, submission: Path, sandbox: bool | None) -> Result:
    try:
        files = read_files(submission)
    except AutograderError as error:
        return assignment.ungraded("", "unreadable", str(error))
    with Judges(assignment, 1, sandbox) as judges:
        result = judges.submit("", files).result()
        if result.search_due:
            result = judges.search(files, result).result()
    return result


def late_penalty(assignment: Assignment, metadata: Path) -> float:
    """The points that lateness costs.

    By grading.yml. Where Gradescope gives these students a later deadline, that one holds.
    """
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
    if not checks:
        return True, "It has no public checks."
    passed = sum(check.verdict == "passed" for check in checks)
    alone = Question(question.name, passed, len(checks), checks=checks)
    return passed == len(checks), question_text(alone)


def _facts(assignment: Assignment, result: Result, question: Question) -> dict[str, Any]:
    """What there is to say about one question. bridge.py reads it too."""
    if result.status == "graded":
        passed, advice = _public(question)
        text = question_text(question, assignment.config.release_details)
    else:
        passed, advice, text = False, _headline(result), _headline(result)
    if result.isolation == "none":
        text = f"{text}\n\n{NO_SANDBOX}"
        advice = f"{advice}\n\n{NO_SANDBOX}"
    return {
        "score": question.score,
        "text": text,
        "passed_public": passed,
        "advice": advice,
        "hidden": [check.verdict == "passed" for check in question.checks if not check.public],
    }


def _headline(result: Result) -> str:
    if result.status == "graded":
        return f"Graded {result.file}."
    return f"{STATUSES[result.status]}. {result.reason}"


def report(assignment: Assignment, result: Result, penalty: float) -> dict[str, Any]:
    """Gradescope's results.json. No entry is `hidden`, which would hide the total for good."""
    lines = [_headline(result)]
    if penalty:
        lines.append(f"Handed in late: the penalty is {number(penalty)} points.")
    at_once, after_publishing = [], []
    reasons = [hold.reason for hold in result.holds]
    if reasons:
        lines[:0] = [HELD, *reasons]
        at_once.append(_unscored("Held: staff must check this score", "\n".join(reasons), False))
    facts = {question.name: _facts(assignment, result, question) for question in result.questions}
    for question in result.questions:
        title, own = question.title or question.name, facts[question.name]
        if any(check.public for check in question.checks):
            name = f"{title}: public checks"
            at_once.append(_unscored(name, own["advice"], own["passed_public"]))
        entry = {"name": title, "output": own["text"], "visibility": "after_published"}
        if not question.marked_by_staff:
            entry |= {"score": question.score, "max_score": question.max_score}
        after_publishing.append(entry)
    return {
        "score": round(max((result.score or 0.0) - penalty, 0), 6),
        "output": visible("\n".join(lines + result.notes)),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": at_once + after_publishing,
        "extra_data": {"questions": facts, "held": reasons, "isolation": result.isolation},
    }


def _unscored(name: str, output: str, passed: bool) -> dict[str, Any]:
    status = "passed" if passed else "failed"
    return {"name": name, "output": visible(output), "visibility": "visible", "status": status}


def _print_for_staff(assignment: Assignment, result: Result) -> None:
    print(f"Isolation: {result.isolation}")
    print_result(assignment.title, replace(result, notes=[]))
    for question in result.questions:
        for check in question.checks:
            if check.detail and not check.public:
                print(visible(f"\n{check.id}\n{check.detail}\n{check.printed}".rstrip()))


def main() -> None:
    home = Path(__file__).resolve().parents[1]
    sandbox = None if "--sandbox-if-possible" in sys.argv else True
    (assignment,) = Course(home / "source" / "course").assignments
    result = grade(assignment, home / "submission", sandbox)
    if result.status == "grader_fault":
        sys.exit(" ".join(result.flags))
    penalty = late_penalty(assignment, home / "submission_metadata.json")
    text = json.dumps(report(assignment, result, penalty))
    write_atomically(home / "results" / "results.json", text.encode("utf-8"))
    _print_for_staff(assignment, result)


if __name__ == "__main__":
    main()
