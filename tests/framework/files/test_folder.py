import io
import os
import random
import stat
import struct
import tarfile
import zipfile
from unicodedata import normalize

import pytest
from support import write

from autograder.errors import AutograderError
from autograder.files.folder import LEFT_OUT, left_out, read_files


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content, method, 1)
    return data.getvalue()


def tarred(*members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, kind in members:
            info = tarfile.TarInfo(name)
            info.type, info.size = kind, int(kind == tarfile.REGTYPE)
            archive.addfile(info, io.BytesIO(b"x"))
    return data.getvalue()


def link():
    info = zipfile.ZipInfo("a.py")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth else {"a.py": "x"})


def test_clutter_is_skipped_on_disk_and_in_a_zip(tmp_path):
    clutter = [".git/config", "__pycache__/a.pyc", ".ipynb_checkpoints/a.ipynb", "__MACOSX/._a.py"]
    files = dict.fromkeys([*clutter, "env/pyvenv.cfg", "env/bin/x.py", "a.py", "lib/b.py"], b"x")
    write(tmp_path, {"work.zip": zipped(files)})
    for path in (write(tmp_path / "work", files), tmp_path / "work.zip"):
        assert read_files(path) == {"a.py": b"x", "lib/b.py": b"x"}


def test_archives_inside_archives_are_opened(tmp_path):
    inner = tarred(("./src", tarfile.DIRTYPE), ("./src/a.py", tarfile.REGTYPE))
    write(tmp_path, {"w.zip": zipped({"b.tar.gz": inner, "c.zip": nested(2), "d\\e.py": "x"})})
    assert set(read_files(tmp_path / "w.zip")) == {"b.tar.gz/src/a.py", "c.zip/a.py", "d/e.py"}


@pytest.mark.parametrize("raw", ["과제".encode("cp949"), normalize("NFD", "과제").encode()])
def test_korean_names_from_explorer_and_finder(tmp_path, raw):
    placeholder = "Q" * len(raw)
    write(
        tmp_path, {"w.zip": zipped({f"{placeholder}.py": "x"}).replace(placeholder.encode(), raw)}
    )
    assert list(read_files(tmp_path / "w.zip")) == ["과제.py"]


def test_links_and_pipes_on_disk_are_never_opened(tmp_path):
    write(tmp_path, {"secret/answers.py": "x", "work/a.py": "y"})
    (tmp_path / "work/b.py").symlink_to(tmp_path / "secret/answers.py")
    (tmp_path / "work/lib").symlink_to(tmp_path / "secret")
    os.mkfifo(tmp_path / "work/c.py")
    files = read_files(tmp_path / "work")
    assert files.keys() == {"a.py", LEFT_OUT}
    assert left_out(files).keys() == {"b.py", "c.py", "lib"}
    (tmp_path / "work/a.py").unlink()
    with pytest.raises(AutograderError, match="b.py is a link"):
        read_files(tmp_path / "work")


@pytest.mark.parametrize(
    "name, make, cause",
    [
        ("w.zip", lambda: zipped({"a.py": "x", "lib/../../b.py": "x"}), "leaves its folder"),
        ("w.zip", lambda: zipped({"a.py": "x", "..\\b.py": "x"}), "leaves its folder"),
        ("w.zip", lambda: zipped({"a.py": "x", "/b.py": "x"}), "leaves its folder"),
        ("w.zip", lambda: zipped({"a.py": "x", ".git/../../b.py": "x"}), "leaves its folder"),
        ("w.zip", lambda: zipped({"b.py": "x", link(): "b.py"}), "is a link"),
        ("w.tgz", lambda: tarred(("a.py", tarfile.LNKTYPE)), "is a link"),
        ("w.zip", lambda: zipped({"a.py": "x", "zeros": bytes(100_000_001)}), "100 MB"),
        ("w.zip", lambda: zipped({f"{n}.py": "" for n in range(5_001)}), "5,000 files"),
        ("w.zip", lambda: zipped({"d/" * 60 + "a.py": "x"}), "50 folders"),
        ("w.zip", lambda: nested(25), "20 archives"),
        ("w.zip", lambda: zipped({"a.py": "x"}, zipfile.ZIP_BZIP2), "unusual compression"),
        ("w.zip", lambda: zipped({"a.py": "x"})[:40], "not a readable archive"),
    ],
)
def test_a_bad_archive_is_refused(tmp_path, name, make, cause):
    with pytest.raises(AutograderError, match=cause):
        read_files(write(tmp_path, {name: make()}) / name)


def test_a_zip_that_understates_its_size_is_not_expanded(tmp_path):
    data = zipped({"a.py": bytes(5_000_000)})
    write(tmp_path, {"w.zip": data.replace(struct.pack("<I", 5_000_000), struct.pack("<I", 9))})
    with pytest.raises(AutograderError, match="damaged"):
        read_files(tmp_path / "w.zip")


def test_large_data_or_a_bad_archive_beside_the_code_costs_nothing(tmp_path):
    write(tmp_path, {"a.py": "x", "data.zip": "not a zip", "mnist.npy": ""})
    os.truncate(tmp_path / "mnist.npy", 200_000_000)
    files = read_files(tmp_path)
    assert files.keys() == {"a.py", LEFT_OUT}
    assert "more than 10 MB" in left_out(files)["mnist.npy"]
    assert "not a readable archive" in left_out(files)["data.zip"]


def test_any_damage_gives_files_or_a_message(tmp_path):
    rng, refused = random.Random(0), 0
    samples = {"w.zip": zipped({"가/a.py": "x" * 50}), "w.tgz": tarred(("a.py", tarfile.REGTYPE))}
    for name in [*samples] * 300:
        data = bytearray(samples[name])
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            read_files(write(tmp_path, {name: bytes(data)}) / name)
        except AutograderError:
            refused += 1
    assert refused > 200
