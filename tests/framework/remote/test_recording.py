"""In a handout, a recording answers a request that differs only as another laptop's would."""

import random

import numpy as np
import pytest

from autograder.checks.reference_recording import NotRecorded, RecordedReference
from autograder.remote.client import Connection, Terms
from autograder.remote.messages import Begin, Reply
from autograder.remote.surroundings import Surroundings
from autograder.sandbox.wire import HEADER, Frame, frame

pytestmark = pytest.mark.quick


class Answers:
    """Records each request, and answers 7."""

    def __init__(self):
        self.recording = []

    def exchange(self, data):
        self.recording.append((data, Frame(frame(Reply(7))[HEADER.size :], b"")))
        return self.recording[-1][1]


def call(line, x, seed):
    with Surroundings() as surroundings, pytest.MonkeyPatch.context() as patch:
        np.random.seed(seed)
        patch.setattr(np, "pi", np.ones(3))
        module = Connection(line, frozenset({"f"}), Begin(0), Terms(), surroundings).module
        return module.f(random.Random(seed), len, lambda: 1, x)


def test_pickles_and_rounding_may_differ_but_values_may_not():
    live = Answers()
    call(live, np.ones(2), 0)
    assert call(RecordedReference(live.recording, None), np.ones(2) + 1e-9, 1) == 7
    with pytest.raises(NotRecorded):
        call(RecordedReference(live.recording, None), np.zeros(2), 0)
