"""The codec: what goes in comes out, and hostile bytes only ever raise WireError."""

import datetime
import io
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.remote.codec import Packer, Unpacker
from autograder.remote.messages import FROM_SANDBOX, Reply
from autograder.sandbox.wire import HEADER, WireError, frame, read_frame

pytestmark = pytest.mark.quick


def refuse(value):
    raise WireError(repr(value))


def encode(value):
    packer = Packer(refuse)
    return frame(Reply(packer.pack(value)), packer.buffers), packer


def decode(data):
    received = read_frame(io.BytesIO(data), 10**8)
    unpacker = Unpacker(received.arrays, refuse)
    return unpacker.unpack(getattr(received.message(FROM_SANDBOX), "value", None)), unpacker


def cross(value):
    return decode(encode(value)[0])[0]


def exact(value):
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype, value.shape, value.tobytes()
    if isinstance(value, list | tuple):
        return type(value), [exact(item) for item in value]
    if isinstance(value, dict):
        return [(key, exact(item)) for key, item in value.items()]
    return type(value), value if isinstance(value, set) else repr(value)


keys = st.integers() | st.text() | st.binary() | st.none() | st.tuples(st.integers())
leaves = st.one_of(
    keys, st.booleans(), st.floats(), st.complex_numbers(), st.dates(), st.timedeltas(),
    st.sets(keys), arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)),
    arrays.from_dtype(np.dtype("f4")), st.floats().map(lambda x: [x] * 70),
    st.integers().map(lambda n: [n] * 70), st.fractions(), st.decimals(), st.times(),
    st.builds(range, st.integers(-9, 9)), st.lists(st.integers()).map(Counter), st.lists(st.integers()).map(deque),
)  # fmt: skip
values = st.recursive(
    leaves, lambda v: st.lists(v) | st.tuples(v, v) | st.dictionaries(keys, v), max_leaves=8
)


@given(values)
def test_round_trip(value):
    data, packer = encode(value)
    back, unpacker = decode(data)
    assert exact(back) == exact(value)
    assert [type(m) for m in packer.mutables] == [type(m) for m, _ in unpacker.mutables]


@settings(max_examples=300)
@given(values, st.lists(st.tuples(st.integers(0), st.integers(0, 255)), min_size=1, max_size=4))
def test_damaged_frames_are_refused_or_harmless(value, damage):
    data = bytearray(encode(value)[0])
    for position, byte in damage:
        data[position % len(data)] = byte
    try:
        back = decode(bytes(data))[0]
    except (WireError, EOFError):
        return
    assert type(back).__module__.partition(".")[0] in DATA_MODULES


DATA_MODULES = {
    "builtins",
    "collections",
    "datetime",
    "decimal",
    "fractions",
    "numpy",
    "autograder",
}


def library(name, *parts):
    return ["library", name, list(parts)]


def nested(depth):
    value = 0
    for _ in range(depth):
        value = ["list", [value]]
    return value


@pytest.mark.parametrize(
    "packed",
    [
        ["array", "|O", [1], True],
        ["array", "<f8,<f8", [1], True],
        ["array", "<f8", [10**12, 0], True],
        ["array", "<f8", [-2], True],
        ["array", "<U0", [10**12], True],
        ["array", "<f8", [9], True],
        ["array", "<U1", [1], True],
        library("numpy", "objects", ["tuple", [10**12, 0]], ["list", []]),
        library("numpy", "dtype", "|V8"),
        library("stdlib", "int", bytes(200_000)),
        library("stdlib", "decimal", "1e999999999"),
        library("stdlib", "fraction", 1, 0),
        library("stdlib", "range", 0, 2**62, 1),
        library("stdlib", "time", "strptime", "x", 0),
        ["set", [library("stdlib", "int", (n * (2**61 - 1)).to_bytes(16)) for n in range(2000)]],
        library("pandas", "zoned", ["array", "<M8[s]", [1], True], "dateutil//etc/x"),
        library("scipy", "load_npz", ["tuple", [1, 1]], None, None, None),
        library("os", "system"),
        ["type", "os", "system"],
        msgspec.msgpack.Ext(1, b""),
        {"a": 1},
        nested(100),
    ],
    ids=lambda packed: str(packed)[:30],
)
def test_hostile_values(packed):
    with pytest.raises(WireError):
        decode(frame(Reply(packed), [b"\xff" * 8]))


@pytest.mark.parametrize(
    ("length", "offset", "strides"),
    [(2, -8, None), (2, -8, [8]), (0, 0, [8]), (2, 0, [2**62]), (2, 0, [-8])],
)
def test_a_view_stays_inside_its_argument(length, offset, strides):
    memory = np.zeros(16)
    unpacker = Unpacker(bytes(40), refuse)
    unpacker.sources = {0: memory[8 : 8 + length]}
    with suppress(WireError):
        assert unpacker.unpack(["array", "<f8", [5], True, 0, offset, strides]).base is None


def test_a_frame_nested_beyond_the_stack():
    body = b"\x92\xa5Reply" + b"\x91" * 10**6 + b"\0"
    with pytest.raises(WireError):
        decode(HEADER.pack(len(body), 0) + body)


def test_subclasses_arrive_plain():
    class Number(float):
        __eq__ = None

    assert exact(cross(Number(2))) == exact(2.0)
    assert type(cross(np.ones(1).view(type("Own", (np.ndarray,), {})))) is np.ndarray
    assert cross(namedtuple("Pair", "left right")(1, 2)).right == 2
    assert cross(type("Own", (dict,), {})(x=3)).x == 3
    assert cross(np.array([(1, 2.5)], [("n", int), ("x", float)]))["x"].tolist() == [2.5]
    large = np.arange(10**5).reshape(100, -1).T
    assert (cross(large) == large).all()


@pytest.mark.parametrize(
    "value",
    [
        Fraction(10**30, 7), Decimal("1.10"), range(1, 9, 2), OrderedDict(b=1, a=2), Counter("aab"),
        defaultdict(list, a=[1]), deque([1], maxlen=3), {1: 2}.keys(), {1: 2}.values(), {1: 2}.items(),
        np.str_("a"), np.ma.masked_less([1, 2], 2), bytearray(b"a"), ..., slice(1, None),
        pd.Timestamp("2026-01-01 00:00:00.000000001", tz="Europe/Dublin"), pd.Timedelta(1), pd.NaT,
    ],
    ids=lambda value: type(value).__name__,
)  # fmt: skip
def test_these_keep_their_class(value):
    assert (type(cross(value)), repr(cross(value))) == (type(value), repr(value))


def test_pandas():
    table = pd.DataFrame(
        {
            "number": [1.5, np.nan],
            "text": ["a", None],
            "kind": pd.Categorical(["x", "y"], ordered=True),
            "count": pd.array([1, None], dtype="Int64"),
            "when": pd.to_datetime(["2026-01-01", None]).tz_localize("Asia/Seoul"),
            "day": [datetime.date(2026, 1, 1), 3],
            "bin": pd.cut([1, 2], 2),
        }
    ).set_axis(pd.MultiIndex.from_tuples([("a", 1), ("a", 1)], names=["p", "q"]))
    pd.testing.assert_frame_equal(cross(table), table)
    pd.testing.assert_series_equal(cross(table["count"]), table["count"])
    pd.testing.assert_frame_equal(cross(pd.DataFrame(index=[4, 5])), pd.DataFrame(index=[4, 5]))
