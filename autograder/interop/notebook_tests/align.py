"""Lines a student's notebook up with the one that nbgrader released, whatever was done to it."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from autograder.interop.notebook_tests.choose_notebook import Written
from autograder.interop.notebook_tests.suite import ReleasedCell

Places = dict[int, int]  # for each of the author's cells, where the student's version of it is

# What a pairing of two cells is worth, by the evidence for it.
_ONLY_ONE_WITH_THE_ID = 10.0
_ONE_OF_SEVERAL_WITH_THE_ID = 2.0
_SAME_TEXT = 3.0
_SAME_COMMON_TEXT = 0.1
_PER_PLACE = 1e-6  # of two copies that fit equally, the first is the original


class Pair(NamedTuple):
    """The author's cell and the student's version of it. Either may be missing."""

    author: ReleasedCell | None
    own: Written | None

    @property
    def untouched(self) -> bool:
        """Whether this is an answer cell with nothing written in it."""
        if not (self.author and self.author.kind == "answer"):
            return False
        return not self.own or self.own.text.strip() in ("", self.author.released.strip())


def align(cells: list[ReleasedCell], written: list[Written]) -> list[Pair]:
    """The student's cells in order, each with the author's. Lost cells are put back."""
    places = _by_id(cells, written)
    if any(cell.id and number not in places for number, cell in enumerate(cells)):
        places = _best_pairing(_Likeness(cells, written, places).table()) | places
    restored = _lost_cells(cells, places, len(written))
    authors = {place: cells[number] for number, place in places.items()}
    stray_copies = {cell.released.strip() for cell in cells if cell.kind in ("test", "answer")}
    pairs = []
    for place, own in enumerate(written):
        pairs += [Pair(cell, None) for cell in restored[place]]
        if place in authors or own.text.strip() not in stray_copies:
            pairs.append(Pair(authors.get(place), own))
    return pairs + [Pair(cell, None) for cell in restored[len(written)]]


def _by_id(cells: list[ReleasedCell], written: list[Written]) -> Places:
    """The pairs that ids leave in no doubt. A copied cell keeps its id, whatever it is used for."""
    copies = defaultdict(list)
    for place, own in enumerate(written):
        copies[own.id].append(place)
    places = {}
    for number, cell in enumerate(cells):
        found = copies[cell.id] if cell.id else []
        untouched = [p for p in found if written[p].text.strip() == cell.released.strip()]
        if cell.locked and untouched:
            places[number] = untouched[-1]
        elif len(found) == 1:
            places[number] = found[0]
    return places


def _lost_cells(
    cells: list[ReleasedCell], places: Places, end: int
) -> dict[int, list[ReleasedCell]]:
    """The author's cells that the student has no version of, by the place that they go before."""
    restored, cursor = defaultdict(list), 0
    for number, cell in enumerate(cells):
        if number in places:
            cursor = places[number] + 1
        elif cell.kind != "plain":
            if cell.kind == "test":  # as late as may be, so that the answer comes before it
                later = (p for n, p in places.items() if n > number and p >= cursor)
                cursor = min(later, default=end)
            restored[cursor].append(cell)
    return restored


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


class _Likeness:
    """How much each of the student's cells looks like each of the author's."""

    def __init__(self, cells: list[ReleasedCell], written: list[Written], known: Places) -> None:
        self.cells, self.written, self.known = cells, written, known
        self.words = [_words(own.text) for own in written]
        self.texts = [own.text.strip() for own in written]
        self.repeats = Counter(cell.released.strip() for cell in cells)
        stubs = [_words(cell.released) for cell in cells if cell.kind == "answer"]
        in_stubs = Counter(word for stub in stubs for word in stub)
        self.telling = {word for word, count in in_stubs.items() if count == 1}
        self.free = sorted(set(range(len(written))) - set(known.values()))
        # The author's own text is nobody's answer.
        self.fixed = {cell.released.strip() for cell in cells if cell.kind != "answer"} - {""}
        self.openings = tuple(c.released for c in cells if c.prose and c.released in self.fixed)

    def table(self) -> list[list[float]]:
        return [self._row(number, cell) for number, cell in enumerate(self.cells)]

    def _row(self, number: int, cell: ReleasedCell) -> list[float]:
        row = [0.0] * len(self.written)
        if number in self.known:
            row[self.known[number]] = _ONLY_ONE_WITH_THE_ID
            return row
        telling = _words(cell.released) & self.telling
        for place in self.free:
            own = self.written[place]
            if cell.id and own.id == cell.id:
                row[place] = _ONE_OF_SEVERAL_WITH_THE_ID - place * _PER_PLACE
            elif own.prose != cell.prose:
                continue
            if cell.kind == "answer":
                row[place] += self._as_answer(cell, telling, place)
            else:
                row[place] += self._as_fixed(cell, self.texts[place])
        return row

    def _as_answer(self, cell: ReleasedCell, telling: set[str], place: int) -> float:
        """By being written in, and by the words that only this stub has."""
        text = self.texts[place]
        if text in self.fixed or (cell.prose and text.startswith(self.openings)):
            return 0.0
        kept = len(telling & self.words[place]) / (len(telling) or 1)
        is_written = text not in ("", cell.released.strip())
        return _SAME_TEXT * kept + (1.0 if is_written else _SAME_COMMON_TEXT)

    def _as_fixed(self, cell: ReleasedCell, text: str) -> float:
        released = cell.released.strip()
        if not (text == released or (cell.prose and released and cell.opens(text))):
            return 0.0
        if released and self.repeats[released] == 1:
            return _SAME_TEXT
        return _SAME_COMMON_TEXT


def _best_pairing(gains: list[list[float]]) -> Places:
    """The pairing, in order, that is worth most in all: a longest common subsequence."""
    best = [[0.0] * (len(gains[0]) + 1)]
    for row in gains:
        above, totals = best[-1], [0.0]
        for place, gain in enumerate(row):
            totals.append(max(totals[place], above[place + 1], above[place] + gain))
        best.append(totals)
    places, number, place = {}, len(gains) - 1, len(gains[0]) - 1
    while number >= 0 and place >= 0:
        total, gain = best[number + 1][place + 1], gains[number][place]
        if gain and total == best[number][place] + gain:
            places[number] = place
            number, place = number - 1, place - 1
        elif total == best[number][place + 1]:
            number -= 1
        else:
            place -= 1
    return places
