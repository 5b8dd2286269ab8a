"""Which pictures staff get from a function that draws."""

import matplotlib.pyplot as plt
import pytest

from autograder.remote.student_for_staff import pictures_of


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("plt.plot([1]); plt.show(); plt.close()", 1),
        ("plt.plot([1]); plt.show(); plt.clf()", 1),
        ("plt.plot([1]); plt.show(); plt.bar([1], [2]); plt.show()", 2),
        ("plt.plot([1]); plt.close(); plt.plot([2])", 2),
        ("a = plt.figure(); b = plt.figure(); plt.figure(a); plt.close(); b.gca().plot([1])", 1),
        ("plt.subplots(); plt.title('Nothing yet'); plt.show()", 0),
    ],
)
def test_showing_and_closing_lose_nothing(code, count):
    plt.switch_backend("agg")
    pictures = pictures_of(lambda: exec(code, {"plt": plt}))
    assert len(set(pictures)) == len(pictures) == count
