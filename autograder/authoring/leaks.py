"""Looks through what students will get for solution text, hidden tests and the seed.

Text is compared without its layout: spacing, line breaks, quotes, parentheses and commas.
"""

import ast
import io
import re
import tokenize
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autograder.course.layout import Assignment, Course, files_under
from autograder.course.outline import Function, reference_source, solution_regions
from autograder.course.stubs import span, stub_source
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.files.text import decode

_TELLING = 8  # names, numbers and operators: anyone might write a shorter run of them
_WHOLE = 25  # for a function's body to be known without its name
_LAYOUT = b" \t\r\n\0\\\"'`(),;#>"
_TOKEN = re.compile(r"\w+|[-+*/@%<>!&|^~]+|==")


@dataclass(frozen=True)
class _Secret:
    what: str
    parts: tuple[str, ...]  # it has leaked if one file holds them all


def refuse_leaks(course: Course, files: Files) -> None:
    secrets = [secret for a in course.assignments for secret in _secrets(a)]
    needles = [(s, [_squeezed(part.encode("utf-8")) for part in s.parts]) for s in secrets]
    hidden = {p for p in files_under(course.root / "tests" / "hidden") if p.suffix != ".py"}
    for name, data in _opened(files):
        text, found = _squeezed(data), ""
        if _seed_pattern(course.config.seed).search(data.replace(b"\0", b"")):
            found = "the course's seed"
        for path in hidden:
            if path.stat().st_size == len(data) > 64 and path.read_bytes() == data:
                found = f"the hidden data of {path.relative_to(course.root)}"
        for secret, parts in needles:
            if not found and all(part in text for part in parts):
                found = f"{secret.what}:\n    {' '.join(secret.parts[0].split())[:150]}\n"
        if found:
            raise AutograderError(
                f"Nothing was built, because students would get {name}, which holds {found}".strip()
            )


def _squeezed(data: bytes) -> bytes:
    return re.sub(rb"\\+[nrt]", b"", data).translate(None, _LAYOUT)  # also as JSON spells them


def _opened(files: Files, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """Each file, and the members of zips (which .docx, .xlsx and .npz files are)."""
    for name, data in files.items():
        yield name, data
        if data.startswith(b"PK\3\4") and depth < 3:
            with suppress(zipfile.BadZipFile, RuntimeError), zipfile.ZipFile(io.BytesIO(data)) as z:
                for member in z.namelist():
                    yield from _opened({f"{name}/{member}": z.read(member)}, depth + 1)


def _seed_pattern(seed: str) -> re.Pattern[bytes]:
    """The shorter a seed, the more often its digits occur by chance."""
    text = re.escape(seed.encode("utf-8"))
    if len(seed) < 6:
        text = rb"(?m)^seed *: *[\"']?" + text + rb"[\"']?\s*(#.*)?$"
    elif len(seed) < 16:
        text = text + rb"(?<![\w.]" + text + rb")(?!\w)"
    return re.compile(text)


def _secrets(assignment: Assignment) -> Iterator[_Secret]:
    root = assignment.course.root
    if assignment.reference.is_file() and not assignment.config.imported_from:
        yield from _solution_secrets(assignment)
    others = [p for p in files_under(assignment.solution_dir) if p != assignment.reference]
    for path in others + files_under(assignment.hidden_dir):
        is_test = path.is_relative_to(assignment.hidden_dir)
        for node, lines in _functions(path, assignment) if path.suffix == ".py" else ():
            body = _text(_body(node), lines)
            inputs = ["\n".join(lines[d.lineno - 1 : d.end_lineno]) for d in node.decorator_list]
            inputs = [text for text in inputs if "parametrize" in text]
            if is_test and node.name.startswith("test"):
                name = [f"def {node.name}"] * (_size(body) < _WHOLE)
                yield _Secret(
                    f"a hidden test, from {path.relative_to(root)}", (body, *name, *inputs)
                )
            elif not is_test and _size(body) >= _WHOLE:
                yield _Secret(f"solution text, from {path.relative_to(root)}", (body,))


def _functions(path: Path, assignment: Assignment) -> list[tuple[Function, list[str]]]:
    try:
        source = decode(path.read_bytes(), assignment.course.config.encodings)[0]
        source = re.sub(r"\r\n?", "\n", source)
        nodes, lines = ast.walk(ast.parse(source)), _without_comments(source)
    except (SyntaxError, AutograderError) as error:
        raise AutograderError(f"{path} cannot be searched for leaks: {error}") from None
    return [(node, lines) for node in nodes if isinstance(node, Function) and _body(node)]


def _solution_secrets(assignment: Assignment) -> Iterator[_Secret]:
    source = reference_source(assignment)
    lines, tree = _without_comments(source), ast.parse(source)
    what = f"solution text, from {assignment.reference.relative_to(assignment.course.root)}"
    functions = [node for node in ast.walk(tree) if isinstance(node, Function) and _body(node)]
    places = solution_regions(source, assignment.reference) or [
        range(span(_body(node)[0]).start, span(node).stop) for node in functions
    ]
    # What the stub's own code also says is public, unless it is the whole of an answer.
    public = _squeezed("\n".join(_without_comments(stub_source(assignment))).encode("utf-8"))
    kept = {n for node in functions if ast.get_docstring(node) for n in span(node.body[0])}
    kept |= {n for node in ast.walk(tree) if hasattr(node, "names") for n in span(node)}  # type: ignore[arg-type]
    values = [node.value for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.Return)]
    for place in places:
        rows = [lines[n - 1] for n in place if lines[n - 1].strip() and n not in kept]
        whole = "\n".join(rows)
        if _size(whole) >= _TELLING:
            yield _Secret(what, (whole,))
        elif rows:  # too short to know by itself, so only straight after what precedes it
            owners = [node for node in functions if place.start in span(node)]
            above = [line for line in lines[: place.start - 1] if line.strip()][-1:]
            heads = above + [lines[node.lineno - 1] for node in owners]
            yield from (_Secret(what, (f"{head}\n{whole}",)) for head in heads)
        runs = [ast.unparse(value) for value in values if value and value.lineno in place]
        for start in range(len(rows)):
            longer = ("\n".join(rows[start : end + 1]) for end in range(start, len(rows)))
            runs.append(next((run for run in longer if _size(run) >= _TELLING), ""))
        for run in runs:
            if _size(run) >= _TELLING and _squeezed(run.encode("utf-8")) not in public:
                yield _Secret(what, (run,))


def _body(function: Function) -> list[ast.stmt]:
    return function.body[ast.get_docstring(function) is not None :]


def _text(body: list[ast.stmt], lines: list[str]) -> str:
    return "\n".join(lines[span(body[0]).start - 1 : body[-1].end_lineno])


def _size(text: str) -> int:
    return len(_TOKEN.findall(text))


def _without_comments(source: str) -> list[str]:
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline) if "#" in source else ():
        if token.type == tokenize.COMMENT:
            lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]]
    return lines
