"""A failed `assert` in words: its source, and the actual value against the expected one."""

import ast
import linecache
from functools import lru_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

from praxis_fuzz.api.mistakes import users_frames

_SIGNS: dict[type, str] = {
    ast.Eq: "",
    ast.NotEq: "!= ",
    ast.Lt: "< ",
    ast.LtE: "<= ",
    ast.Gt: "> ",
    ast.GtE: ">= ",
    ast.In: "in ",
    ast.NotIn: "not in ",
    ast.Is: "",
    ast.IsNot: "not ",
}


class _Assertion(NamedTuple):
    source: str
    operands: list[CodeType]
    signs: list[str]
    message: CodeType | None


def explain(error: AssertionError) -> str:
    """The operands are evaluated again, so this works alike in harness files, under pytest and in scripts."""
    said = " ".join(str(error).split())[:300]
    for frame, line in users_frames(error)[-1:]:
        file = frame.f_code.co_filename
        assertion = _assertion_at(frame.f_code, file, line)
        return f"{_told(assertion, frame) if assertion else said or 'an assertion fails'} ({Path(file).name}:{line})"
    return said or "an assertion fails"


def _told(assertion: _Assertion, frame: FrameType) -> str:
    names = frame.f_globals | frame.f_locals
    try:
        values = [_short(eval(operand, names)) for operand in assertion.operands]
        text = f"{eval(assertion.message, names)!s:.300}" if assertion.message else f"`{assertion.source}` fails"
    except Exception:
        return f"`{assertion.source}` fails"
    if len(values) == 2:
        return f"{text}: expected {assertion.signs[0]}{values[1]}, actual {values[0]}"
    chain = "".join(f" {sign or '== '}{value}" for sign, value in zip(assertion.signs, values[1:], strict=True))
    return f"{text}: expected {values[0]}{chain}" if values else text


def _short(value: Any) -> str:
    return f"{value:,}" if type(value) is int else " ".join(repr(value).split())[:120]


@lru_cache(256)
def _assertion_at(code: CodeType, file: str, line: int) -> _Assertion | None:
    """`code` is part of the key so that an edited file is read again."""
    linecache.checkcache(file)
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and node.lineno <= line <= (node.end_lineno or 0):
            test = node.test
            operands, signs = ([test.left, *test.comparators], test.ops) if isinstance(test, ast.Compare) else ([], [])
            return _Assertion(
                ast.unparse(test),
                [_compiled(operand) for operand in operands],
                [_SIGNS[type(sign)] for sign in signs],
                _compiled(node.msg) if node.msg else None,
            )
    return None


def _compiled(node: ast.expr) -> CodeType:
    return compile(ast.Expression(node), "<assert>", "eval")
