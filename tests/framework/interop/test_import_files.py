"""What `import` writes reads back as it was meant."""

import random

import pytest
import yaml

from autograder.errors import AutograderError
from autograder.interop.importing.edit_yaml import with_key
from autograder.interop.notebook_tests.suite import (
    ImportedSuite,
    ReleasedCell,
    read_suite,
    suite_text,
)

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "seed: 1 # keep",
        "seed: 1\nassignments:\n# keep\n",
        "assignments: {}\n# keep\nseed: 1\n",
        "assignments:\n\n# keep\nseed: 1\n",
        "assignments: {b: {questions: {q: 1}}}  # keep\nseed: 1\n",
        "assignments:\n  a: {questions: {old: 1}, title: é}  # keep\n",
        "assignments:\n  a:\n    questions:\n      old: 1\n\n    # keep\n    title: T\n",
        "---\nassignments:\n  b: &b\n    title: |\n      T\n  c: *b\n\n# keep\n...\n",
    ],
)
def test_one_key_changes_and_nothing_else(text, newline):
    expected = yaml.safe_load(text)
    expected["assignments"] = expected.get("assignments") or {}
    expected["assignments"].setdefault("a", {})["questions"] = {"1": 2, "no: way": {"points": 1}}
    value = expected["assignments"]["a"]["questions"]
    changed = with_key(text.replace("\n", newline), ["assignments", "a", "questions"], value)
    assert yaml.safe_load(changed) == expected
    assert "# keep" in changed


def test_any_code_survives_the_suite_file(tmp_path):
    rng = random.Random(0)
    pieces = [*" \t\n\n\r#:'\"\\-|é한\x1b\x85\u2028\xa0", "    ", "x = 1", "---", "...", "1", "no"]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(1500)]
    suite = ImportedSuite(notebooks={"a": [ReleasedCell("test", released=text) for text in texts]})
    (tmp_path / "tests.yml").write_bytes(suite_text(suite).encode())
    assert read_suite(tmp_path) == suite


def test_a_slip_in_the_suite_file_is_named(tmp_path):
    (tmp_path / "tests.yml").write_bytes(b"notebooks: {a: [{kind: test, pionts: 1}]}")
    with pytest.raises(AutograderError, match="tests.yml.*pionts"):
        read_suite(tmp_path)
