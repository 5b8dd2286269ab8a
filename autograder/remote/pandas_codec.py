"""pandas objects as tuples of plain values. pandas is imported only once one is met."""

import re
import sys
from contextlib import suppress
from typing import Any

import numpy as np

from autograder.remote.containers import as_attribute

_NULLABLE = re.compile(r"U?Int(8|16|32|64)|Float(32|64)|boolean|str|string")


def covers(kind: type) -> bool:
    pd = sys.modules.get("pandas")
    if not hasattr(pd, "DataFrame"):
        return False
    assert pd is not None
    columns = (pd.DataFrame, pd.Series, pd.Index, pd.api.extensions.ExtensionArray)
    scalars = (pd.Interval, pd.Period, pd.Timestamp, pd.Timedelta, type(pd.NA), type(pd.NaT))
    return issubclass(kind, columns + scalars)


def is_table(value: object) -> bool:
    """Whether it is a frame or a series."""
    pd = sys.modules.get("pandas")
    return pd is not None and issubclass(type(value), (pd.DataFrame, pd.Series))


def take_apart(value: Any) -> tuple[Any, ...] | None:
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        columns = [_column(value.iloc[:, n]) for n in range(value.shape[1])]
        return "frame", columns, value.index, value.columns
    if isinstance(value, pd.Series):
        return "series", _column(value), value.index, value.name
    if isinstance(value, pd.MultiIndex):
        return "levels", [value.get_level_values(n) for n in range(value.nlevels)]
    if isinstance(value, pd.RangeIndex):
        return "range", value.start, value.stop, value.step, value.name
    if isinstance(value, pd.DatetimeIndex | pd.TimedeltaIndex) and value.freq is not None:
        return "regular", value.__class__(value, freq=None), value.freqstr
    if isinstance(value, pd.Index):
        return "index", _column(value), value.name
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return _column(value)
    return _scalar_parts(value)


def _scalar_parts(value: Any) -> tuple[Any, ...]:
    import pandas as pd

    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return "time", pd.Index([value])
    if isinstance(value, pd.Interval):
        return "interval", value.left, value.right, value.closed
    if isinstance(value, pd.Period):
        return "period", value.ordinal, value.freqstr
    return "missing", value is pd.NA


def _column(values: Any) -> tuple[Any, ...]:
    import pandas as pd

    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return "category", np.asarray(pd.Categorical(values).codes), dtype.categories, dtype.ordered
    if isinstance(dtype, pd.DatetimeTZDtype):
        return "zoned", pd.DatetimeIndex(values).tz_convert(None).to_numpy(), str(dtype.tz)
    if isinstance(dtype, np.dtype):
        return "numpy", np.asarray(values)
    return "nullable", values.to_numpy(dtype=object, na_value=None), str(dtype)


def put_together(parts: Any) -> Any:
    import pandas as pd

    match parts:
        case ("frame", list(columns), pd.Index() as index, pd.Index() as labels):
            series = {n: _series(column, index) for n, column in enumerate(columns)}
            frame = pd.DataFrame({n: s.reset_index(drop=True) for n, s in series.items()})
            frame = frame.reindex(range(len(index)))
            frame.index, frame.columns = index, labels
            return frame
        case ("series", column, pd.Index() as index, name):
            series_ = _series(column, index)
            series_.name = name
            if series_.dtype == object:  # its items can be read as attributes
                for label, item in zip(index.get_level_values(0), series_, strict=True):
                    as_attribute(str(label), item)
            return series_
        case ("levels", list(levels)):
            return pd.MultiIndex.from_arrays(levels)
        case ("range", int(start), int(stop), int(step), name):
            return pd.RangeIndex(start, stop, step, name=name)
        case ("regular", pd.DatetimeIndex() | pd.TimedeltaIndex() as index, str(frequency)):
            with suppress(ValueError):  # the name does not say it all, as with holidays
                index.freq = frequency
            return index
        case ("index", column, name):
            values = _column_from(column)
            return pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    return _column_from(parts)


def _column_from(parts: Any) -> Any:
    import pandas as pd

    match parts:
        case ("numpy", np.ndarray() as values):
            return values
        case ("category", np.ndarray() as codes, pd.Index() as categories, ordered):
            return pd.Categorical.from_codes(codes, categories, bool(ordered))
        case ("zoned", np.ndarray() as values, str(zone)) if not zone.startswith("dateutil"):
            return pd.DatetimeIndex(values, tz="UTC").tz_convert(zone).array
        case ("nullable", np.ndarray() as values, str(name)):
            return pd.array(values, dtype=name if _NULLABLE.fullmatch(name) else None)
    return _scalar_from(parts)


def _scalar_from(parts: Any) -> Any:
    import pandas as pd

    match parts:
        case ("time", pd.Index() as index):
            return index[0]
        case ("interval", left, right, str(closed)):
            return pd.Interval(left, right, closed)
        case ("period", int(ordinal), str(frequency)):
            return pd.Period(ordinal=ordinal, freq=frequency)
        case ("missing", is_na):
            return pd.NA if is_na else pd.NaT
    raise ValueError("not a pandas value")


def _series(column: Any, index: Any) -> Any:
    import pandas as pd

    values = _column_from(column)
    return pd.Series(values, index=index, dtype=values.dtype)
