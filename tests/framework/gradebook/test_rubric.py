"""Rubrics, claims, and decisions that must not replace what their author never saw."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from autograder.errors import AutograderError
from autograder.gradebook import marking_claims, staff_decisions
from autograder.gradebook.database import Gradebook
from autograder.gradebook.marking_claims import Claims
from autograder.gradebook.model import Mark
from autograder.gradebook.rubric import Item, Rubric, differences
from autograder.gradebook.rubric_store import AsOf, RubricStore, TypedMark
from autograder.gradebook.staff_decisions import DecidedMeanwhile


def store_of(lab, *items, class_id=0):
    store = RubricStore(lab.book, lab.assignment, "essay", class_id)
    for points, text in items:
        store.change(lambda rubric, item=(points, text): rubric.adding(*item), "ta")
    return store


def looking_at(lab, store, student):
    return AsOf(staff_decisions.newest_decision(lab.grade(student)), store.current().id)


def mark(lab, store, student, items, score=None, comment="", seen=None, by="ta"):
    seen = seen or looking_at(lab, store, student)
    store.mark(student, lab.grade(student).number, TypedMark(items, score, comment), by, seen)


def essay(lab, student):
    question = lab.grade(student).result.questions[1]
    return question.score, question.comment


def test_changing_an_item_changes_every_mark_that_has_it(database, lab):
    for student in ("ann", "bob", "cy", "dee"):
        lab.hand_in(student, 8, essay=f"By {student}")
    store = store_of(lab, (1, "Names the gap"), (0.5, "Says why"))
    mark(lab, store, "ann", (0, 1), comment="Good.")
    mark(lab, store, "bob", (1,))
    mark(lab, store, "cy", (0,), score=1.25)
    mark(lab, store, "dee", (), score=1, comment="+1 Names the gap")
    assert essay(lab, "ann") == (1.5, "+1 Names the gap\n+0.5 Says why\nGood.")

    assert store.change(lambda r: r.changing(Item(0, 1.5, "Finds the gap")), "kim").marks == 2
    assert essay(lab, "ann") == (2, "+1.5 Finds the gap\n+0.5 Says why\nGood.")
    assert essay(lab, "bob") == (0.5, "+0.5 Says why")
    assert essay(lab, "cy") == (1.75, "+1.5 Finds the gap\n+0.25 Adjusted by the marker")
    assert essay(lab, "dee") == (1, "+1 Names the gap")
    history = [(m.score, m.made_by) for m in lab.grade("ann").marks]
    assert history == [(1.5, "ta"), (2, "kim (rubric change)")]
    before, after = store.history()[-2:]
    changes = list(differences(before.rubric, after.rubric))
    assert changes == ["Changed “+1 Names the gap” to “+1.5 Finds the gap”"]

    assert store.change(lambda r: r.removing(1), "kim").marks == 2
    assert (lab.score("ann"), lab.score("bob")) == (9.5, None)  # bob's waits for a mark again


def test_an_item_keeps_its_key():
    rubric = Rubric()
    for n in range(30):
        rubric = rubric.adding(1, f"Item {n}")
        if n % 5 == 1:
            rubric = rubric.removing(n)
    keys = {item.text: item.key for item in rubric.items}
    assert [keys[f"Item {n}"] for n in (0, 2, 10, 12, 25, 27)] == ["A", "C", "K", "M", "Z", ""]


def test_a_change_spares_other_classes_and_replaced_marks_but_not_earlier_attempts(lab):
    ours, theirs = store_of(lab, (-1, "Vague")), store_of(lab, (-1, "Vague"), class_id=7)
    for student in ("ann", "bob", "cy"):
        lab.hand_in(student, 8, essay="First")
        mark(lab, theirs if student == "cy" else ours, student, (0,))
    lab.staff("mark", "bob", "essay", 2)
    lab.hand_in("ann", 8, essay="Second")
    assert ours.change(lambda r: r.changing(Item(0, -0.5, "Vague")), "ta").marks == 1
    assert [lab.score(student) for student in ("ann", "bob", "cy")] == [None, 10, 9]
    lab.hand_in("ann", 7, essay="First")
    assert lab.score("ann") == 8.5


def test_after_any_changes_each_score_is_what_its_items_give(lab):
    rng, students = random.Random(3), [f"s{n}" for n in range(5)]
    lab.download(*(lab.submission(student, 8, essay=student) for student in students))
    store, points, ticks, start = store_of(lab), {}, {}, 0
    for step in range(70):
        worth, action = rng.choice([-1.5, -0.1, 0, 0.2, 1]), rng.random()
        if action < 0.2 or not points:
            made = store.change(lambda r, w=worth, s=step: r.adding(w, f"Item {s}"), "ta").rubric
            points[made.items[-1].id], start = worth, 2 * made.from_full_marks
        elif action < 0.6:
            student = rng.choice(students)
            ticks[student] = rng.sample(sorted(points), rng.randint(1, len(points)))
            mark(lab, store, student, tuple(ticks[student]))
        elif action < 0.8:
            item = Item(rng.choice(sorted(points)), worth, f"Item {step}")
            store.change(lambda r, item=item: r.changing(item), "ta")
            points[item.id] = worth
        elif action < 0.9:
            gone = rng.choice(sorted(points))
            store.change(lambda r, gone=gone: r.removing(gone), "ta")
            del points[gone]
        else:
            store.change(lambda r: replace(r, from_full_marks=not r.from_full_marks), "ta")
            start = 2 - start
        for student, ticked in ticks.items():
            kept = [points[item] for item in ticked if item in points]
            wanted = pytest.approx(min(max(start + sum(kept), 0), 2)) if kept else None
            assert essay(lab, student)[0] == wanted


@pytest.mark.parametrize(
    ("points", "text", "message"),
    [
        (3, "Too much", "from -2 to 2"),
        (float("nan"), "No number", "from -2 to 2"),
        (1, " ", "needs a description"),
        (1, "x" * 1001, "at most 1,000"),
        (1, "a\0b", "one line"),
        (1, "Right", "already"),
    ],
)
def test_a_bad_item_is_refused(lab, points, text, message):
    store = store_of(lab, (1, "Right"))
    with pytest.raises(AutograderError, match=message):
        store.change(lambda rubric: rubric.adding(points, text), "ta")
    assert len(store.history()) == 2


def test_a_mark_is_refused_if_one_of_its_items_has_changed_unseen(lab):
    lab.hand_in("ann", 8, essay="Mine")
    store = store_of(lab, (1, "Right"), (0.5, "Clear"))
    seen = looking_at(lab, store, "ann")
    store.change(lambda r: r.changing(Item(0, 2, "Right")).adding(1, "New"), "kim")
    for items in [(0,), (1, 99)]:
        with pytest.raises(DecidedMeanwhile, match="rubric changed"):
            mark(lab, store, "ann", items, seen=seen)
    mark(lab, store, "ann", (1,), seen=seen)
    assert lab.score("ann") == 8.5


def test_of_many_who_save_at_once_one_is_recorded(database, lab):
    lab.hand_in("ann", 8, essay="Mine")

    def save(n):
        with Gradebook(lab.assignment.course) as book:
            try:
                decision = Mark("mark", "ann", "essay", n / 4)
                return staff_decisions.decide(book, lab.assignment, decision, f"ta{n}", seen=0)
            except DecidedMeanwhile:
                return None

    with ThreadPoolExecutor(6) as threads:
        [winner] = filter(None, threads.map(save, range(6)))
    [stored] = lab.grade("ann").marks
    assert stored.id == winner
    again = Mark("mark", "ann", "essay", stored.score)  # as when a reply was lost
    assert staff_decisions.decide(lab.book, lab.assignment, again, "ta", seen=0) is None


def test_many_who_start_at_once_get_different_answers(database, lab, monkeypatch):
    def start(n):
        with Gradebook(lab.assignment.course) as book:
            claims = Claims(book, lab.assignment, "essay", f"m{n}", f"TA {n}")
            return claims.take_first([1, 2, 3, 4, 5, 6], lambda attempt: attempt != 2)

    with ThreadPoolExecutor(6) as threads:
        taken = list(threads.map(start, range(6)))
    assert sorted(taken, key=str) == [1, 3, 4, 5, 6, None]
    monkeypatch.setattr(marking_claims, "CLAIM_SECONDS", -1)  # this marker closed the page
    Claims(lab.book, lab.assignment, "essay", f"m{taken.index(4)}", "").hold(4)
    assert start(7) == 4


def test_a_mark_that_an_override_would_hide_is_refused(lab):
    lab.configure(groups="{red: [bob, cy]}")
    for student in ("ann", "bob"):
        lab.hand_in(student, 8, essay="Mine")
        lab.staff("override", student, "essay", 2, "Oral exam")
    with pytest.raises(AutograderError, match="ta overrode essay for ann"):
        lab.staff("mark", "ann", "essay", 1)
    lab.staff("mark", "bob", "essay", 1)  # it counts for cy
    assert [lab.score(student) for student in ("ann", "bob", "cy")] == [10, 10, 9]
