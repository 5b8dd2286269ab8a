"""Which known mistakes explain a pattern of failures."""

import pytest

from autograder.diagnosis.recognise import recognise
from autograder.diagnosis.symptoms import Mistake, Symptom

pytestmark = pytest.mark.quick


def pattern(text):
    """One word for each check: `.` passes, a number is what came back, and text is a sentence."""
    symptoms = {}
    for check, word in enumerate(text.split()):
        if word[0].isdigit():
            symptoms[str(check)] = Symptom("compared", [float(word)])
        else:
            symptoms[str(check)] = None if word == "." else Symptom(word)
    return symptoms


KNOWN = {
    "no_shuffle": ". . ordered .",
    "leftover": ". left . .",
    "never_validated": "left left left left",
    "halved": "1.234 . . 2.345",
    "swapped": ". 3.456 . 4.567",
    "twin_a": "twin . . .",
    "twin_b": "twin . . .",
}
MISTAKES = [
    Mistake(name, name, {check: [found] for check, found in pattern(text).items() if found})
    for name, text in KNOWN.items()
]


@pytest.mark.parametrize(
    ("answer", "names"),
    [
        (". left . .", "leftover"),
        ("left left left left", "never_validated"),
        (". left ordered .", "no_shuffle leftover"),
        ("1.234 3.456 . 9.876", "halved swapped"),  # both change the last check's value
        ("1.234 new new 2.345", "halved"),  # only it gives these numbers
        ("left left . .", ""),  # more than leftover rows, so its message could mislead
        ("twin . . .", ""),
        ("twin left . .", "leftover"),
        ("1.235 . . 2.346", ""),
    ],
)
def test_recognition(answer, names):
    assert [found.name for found in recognise(pattern(answer), MISTAKES)] == names.split()
