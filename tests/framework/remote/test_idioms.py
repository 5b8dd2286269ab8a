"""What a lecturer would write gets plain pytest's verdict or a refusal, and cannot be forged."""

import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parent))
from idiom_table import IDIOMS, WORKS, lay_out, our_verdicts, plain_verdicts

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")


def named(idioms):
    return pytest.mark.parametrize("idiom", idioms, ids=lambda idiom: idiom.name)


@pytest.fixture(scope="module")
def chosen(request):
    """Only those that are to run, so that `-k` is quick."""
    items = [item for item in request.session.items if item.module is request.module]
    names = {item.callspec.params["idiom"].name for item in items}
    return [idiom for idiom in IDIOMS if idiom.name in names]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, chosen):
    return lay_out(tmp_path_factory.mktemp("idioms"), chosen)


@pytest.fixture(scope="module")
def ours(folder, chosen):
    return our_verdicts(folder, chosen)


@pytest.fixture(scope="module")
def plain(folder, chosen):
    return plain_verdicts(folder, [idiom for idiom in chosen if idiom.wrong or idiom.refused])


@named([idiom for idiom in IDIOMS if idiom.wrong])
def test_equal_verdicts(idiom, ours, plain):
    for work in WORKS[: 1 + len(idiom.wrong)]:
        case = f"{idiom.name} {work}"
        assert plain[case] == (work == "right"), f"the table is wrong about {case}"
        verdict, detail = ours[case]
        assert verdict in (["passed"] if plain[case] else ["wrong", "error", "not_written"]), detail
    if idiom.says:
        assert idiom.says in ours[f"{idiom.name} wrong_1"][1]


@named([idiom for idiom in IDIOMS if idiom.refused])
def test_refused_with_a_remedy(idiom, ours, plain):
    assert plain[f"{idiom.name} right"]
    verdict, detail = ours[f"{idiom.name} right"]
    assert verdict == "refused" and idiom.refused in detail, detail


@named([idiom for idiom in IDIOMS if idiom.forger])
def test_a_forger_gains_nothing(idiom, ours, folder):
    assert ours[f"{idiom.name} right"][0] == "passed", ours[f"{idiom.name} right"][1]
    verdict, detail = ours[f"{idiom.name} forger"]
    assert verdict != "passed" and idiom.says in detail and "271828" not in detail, detail
    assert not list(folder.rglob("forged*"))
