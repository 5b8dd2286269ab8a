import pytest

from autograder.loading.imports import imports_of

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "code, modules",
    [
        ("import a.b as c, d", "a.b d"),
        ("from a import (\n    b as c,\n    d,\n)", "a a.b a.d"),
        (">>> from a.b import *", "a.b"),
        ("%time 1\ntry: import a\nx = 1; import b\ndef f(:\n\timport c", "a b c"),
        ("from . import a\nfrom ..b import c", "a b b.c"),
        ("# we import nothing\nimportant = 1", ""),
    ],
)
def test_what_is_found(code, modules):
    assert imports_of(code) == set(modules.split())
