"""Lines a student's notebook up with the one that nbgrader released, whatever was done to it."""

import re
from collections import Counter, defaultdict

from autograder.interop.notebook_tests.choose_notebook import Work, Written
from autograder.interop.notebook_tests.suite import Cell

LOCKED = ("given", "test")
OPENING = 80  # characters kept of the author's prose, to know it again

Pair = tuple[Cell | None, Written | None]


def align(cells: list[Cell], work: Work) -> list[Pair]:
    """The student's cells in order, each with the author's; lost locked cells are put back."""
    written, places = _by_id(cells, work.cells)
    if not work.script and any(cell.id and n not in places for n, cell in enumerate(cells)):
        places = _by_content(cells, written, places) | places
    restored, cursor = defaultdict(list), 0
    for number, cell in enumerate(cells):
        if number in places:
            cursor = places[number] + 1
        elif cell.kind in LOCKED and not cell.prose:
            if cell.kind == "test":  # as late as may be, so that the answer comes before it
                later = (p for n, p in places.items() if n > number and p >= cursor)
                cursor = min(later, default=len(written))
            restored[cursor].append(cell)
    authors = {place: cells[number] for number, place in places.items()}
    tests = {cell.released.strip() for cell in cells if cell.kind == "test"}
    pairs: list[Pair] = []
    for place, own in enumerate([*written, None]):
        pairs += [(cell, None) for cell in restored[place]]
        if own and (place in authors or own.text.strip() not in tests):
            pairs.append((authors.get(place), own))
    return pairs


def _by_id(cells: list[Cell], written: list[Written]) -> tuple[list[Written], dict[int, int]]:
    """Of copies, the last untouched test counts, and the last answer that was written in."""
    copies = defaultdict(list)
    for own in written:
        copies[own.id].append(own)
    chosen, blank = {}, set()
    for number, cell in enumerate(cells):
        if cell.id and (found := copies[cell.id]):
            untouched = [own for own in found if own.text.strip() == cell.released.strip()]
            edited = [own for own in found if own not in untouched]
            if cell.kind == "answer" and edited:
                blank.update(untouched)
            chosen[number] = ((untouched if cell.kind in LOCKED else edited) or found)[-1]
    kept = [own for own in written if own not in blank]
    return kept, {number: kept.index(own) for number, own in chosen.items()}


def _by_content(cells: list[Cell], written: list[Written], known: dict[int, int]) -> dict[int, int]:
    """The pairing, in order, that is most alike in all: a longest common subsequence."""
    taken = set(known.values())
    words = [set(re.findall(r"\w+", own.text)) for own in written]
    texts = [own.text.strip() for own in written]
    stubs = [set(re.findall(r"\w+", c.released if c.kind == "answer" else "")) for c in cells]
    in_stubs = Counter(word for stub in stubs for word in stub)
    repeats = Counter(cell.released.strip() for cell in cells)

    def likeness(number: int) -> list[float]:
        cell = cells[number]
        if number in known:
            return [10.0 * (place == known[number]) for place in range(len(written))]
        text, telling = cell.released.strip(), {w for w in stubs[number] if in_stubs[w] == 1}
        row = [0.0] * len(written)
        for place, own in enumerate(written):
            if place in taken or own.prose != cell.prose:
                continue
            if cell.kind == "answer":
                kept = len(telling & words[place]) / (len(telling) or 1)
                row[place] = bool(texts[place]) + 3 * kept
            elif text == (texts[place][:OPENING].strip() if cell.prose else texts[place]):
                row[place] = 3 if text and repeats[text] == 1 else 0.1
        return row

    gains, best = [likeness(n) for n in range(len(cells))], [[0.0] * (len(written) + 1)]
    for row in gains:
        above, totals = best[-1], [0.0]
        for place, gain in enumerate(row):
            totals.append(max(totals[place], above[place + 1], above[place] + gain))
        best.append(totals)
    places, number, place = {}, len(cells) - 1, len(written) - 1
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
