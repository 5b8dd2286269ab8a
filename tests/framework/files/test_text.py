import pytest

from autograder.errors import AutograderError
from autograder.files.text import decode

pytestmark = pytest.mark.quick

KOREAN = ["김민준", "이수", "똠방각하", "남궁민", "# np를 쓴다", "3조"]
LATIN = ["José", "Ångström", "Conceição", "O’Brien", "Àlex", "Jääskeläinen", "Núñez", "x² ± 1°C"]
CODE = "import numpy as np\n\n\ndef double(x):\n    return 2 * x\n"
FRAMES = ["{}", "id,name\r\n001,{}\r\n", "# {}\n" + CODE, CODE * 70 + "x = '{}'\n" + CODE * 33]


@pytest.mark.parametrize("words, legacy", [(KOREAN, "cp949"), (LATIN, "cp1252")])
@pytest.mark.parametrize("frame", range(len(FRAMES)))
def test_one_word_among_ascii_survives(words, legacy, frame):
    for text in map(FRAMES[frame].format, words):
        for encoding in ("utf_8", "utf_8_sig", "utf_16", legacy):
            assert decode(text.encode(encoding))[0] == text, encoding
        assert decode(("\ufeff" + text).encode("utf_16_be"))[0] == text


def test_a_course_chooses_its_legacy_encodings_and_keeps_unicode():
    assert decode("Иванов".encode("cp1251"), ["windows-1251"]) == ("Иванов", "cp1251")
    assert decode("山田太郎".encode("cp932"), ["cp932", "cp1252"])[0] == "山田太郎"
    assert decode("Иванов".encode(), ["cp1251"])[0] == "Иванов"


def test_bytes_that_are_no_text_are_refused():
    with pytest.raises(AutograderError, match="not text in any"):
        decode(b"\x81\x00\x8d\xff")
