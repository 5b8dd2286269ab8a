"""Makes `type(x) is Ridge` true in a test when x is a proxy of a Ridge.

A proxy's class can say what it equals, but nothing can answer for `is`.
"""

import ast

_BY_VALUE: dict[type, ast.cmpop] = {ast.Is: ast.Eq(), ast.IsNot: ast.NotEq()}


def with_types_compared_by_value(tree: ast.Module) -> None:
    """Change `is` to `==` beside `type(x)` or `x.__class__`. For real classes they agree."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            operands = [node.left, *node.comparators]
            for number, operator in enumerate(node.ops):
                if any(map(_is_a_type, operands[number : number + 2])):
                    node.ops[number] = _BY_VALUE.get(type(operator), operator)


def _is_a_type(node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="type"), args=[_]) | ast.Attribute(attr="__class__"):
            return True
    return False
