"""Recognises code that fails here, but is valid in another supported Python or numpy.

Those are Python 3.11 to 3.14, and numpy 1.26 to 2.6. The lists hold the names that some of these
have and others lack.
"""

import ast
import re
import textwrap

_NUMPY = """
    DataSource Inf Infinity NAN NINF NZERO NaN PINF PZERO RankWarning acos acosh alltrue asfarray
    asin asinh astype atan atan2 atanh bitwise_count bitwise_invert bitwise_left_shift
    bitwise_right_shift bool byte_bounds cast cfloat chararray clongfloat compare_chararrays
    complex_ concat cumproduct cumulative_prod cumulative_sum disp find_common_type float_
    format_parser in1d infty isdtype issctype issubclass_ issubsctype long longcomplex longfloat
    lookfor mat matrix_transpose matvec maximum_sctype minmax msort nbytes obj2sctype permute_dims
    pow product recfromcsv recfromtxt round_ row_stack safe_eval sctype2char sctypes
    set_string_function singlecomplex sometrue source string_ strings top_k trapezoid trapz ulong
    unicode_ unique_all unique_counts unique_inverse unique_values unstack vecdot vecmat who
"""
_NAMES = {
    "numpy": _NUMPY,
    "numpy.linalg": """
        cross diagonal matmul matrix_norm matrix_transpose outer svdvals tensordot trace vecdot
        vector_norm
    """,
    "numpy.ndarray": "device itemset mT newbyteorder ptp to_device tostring",
    "copy": "replace",
    "functools": "Placeholder",
    "heapq": "heapify_max heappop_max heappush_max heappushpop_max heapreplace_max",
    "int": "is_integer",
    "itertools": "batched",
    "math": "fma sumprod",
    "random": "binomialvariate",
    "statistics": "kde kde_random",
    "typing": "ReadOnly TypeAliasType TypeIs override",
    "warnings": "deprecated",
}
# How Python and numpy say that a name is missing.
_WORDINGS = (
    r"'(?P<owner>[\w.]+)' (?:object )?has no attribute '(?P<name>\w+)'",
    r"cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'",
    r"`(?P<owner>np)\.(?P<name>\w+)` was removed",
    r"`(?P<name>\w+)` was removed from the (?P<owner>ndarray)",
)
_FULL_NAMES = {"np": "numpy", "ndarray": "numpy.ndarray"}
_MAX_CODE = 20_000  # libcst recurses on the machine's own stack, so it gets only modest code


def name_of_another_version(text: str) -> str:
    """The dotted name that this error is about, if another version has it; or else nothing."""
    for wording in _WORDINGS:
        if found := re.search(wording, text):
            owner = _FULL_NAMES.get(found["owner"], found["owner"])
            if found["name"] in _NAMES.get(owner, "").split():
                return f"{owner}.{found['name']}"
    return ""


def parses_in_a_newer_python(code: str) -> bool:
    """Whether this Python's grammar refuses the code, and the newest accepts it."""
    import libcst

    code = textwrap.dedent(code) + "\n"
    if len(code) > _MAX_CODE or _is_deep(code):
        return False
    try:
        ast.parse(code)
    except SyntaxError:
        try:
            libcst.parse_module(code)
        except Exception:  # it raises several kinds
            return False
        return True
    except (ValueError, RecursionError, MemoryError):
        return False
    return False


def _is_deep(code: str) -> bool:
    depth = deepest = 0
    for bracket in re.findall(r"[][(){}]", code):
        depth += 1 if bracket in "([{" else -1
        deepest = max(deepest, depth)
    longest_line = max(map(len, code.split("\n")))
    return deepest > 20 or longest_line > 500
