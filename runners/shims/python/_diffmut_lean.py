"""Compiles instrumented functions again without the switches that are off, so that a long loop runs at full speed."""

from __future__ import annotations

import ast
import gc
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType

_COMPARISONS = {"lt": ast.Lt, "le": ast.LtE, "gt": ast.Gt, "ge": ast.GtE}


def _helper(node: ast.expr) -> str | None:
    is_helper = isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "_diffmut_do_"
    return node.attr if isinstance(node, ast.Attribute) and is_helper else None


class _Folder(ast.NodeTransformer):
    """Undoes the spellings of `mutators/src/python/placer.rs`. The compiler then drops the dead branches."""

    def __init__(self, kept: Collection[int]) -> None:
        self.kept = kept

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        is_switch = getattr(node.value, "id", None) == "_diffmut_"
        if is_switch and isinstance(node.slice, ast.Constant) and node.slice.value not in self.kept:
            return ast.copy_location(ast.Constant(0), node)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if _helper(node.func) in ("value", "truth"):
            return node.args[1]
        if isinstance(node.func, ast.Subscript) and (comparison := _COMPARISONS.get(_helper(node.func.value) or "")):
            return ast.copy_location(ast.Compare(node.args[0], [comparison()], node.args[1:]), node)
        return node


def _functions(code: CodeType) -> Iterator[tuple[tuple[int, str], CodeType]]:
    """Only those made by `def`, which a line and a name tell apart."""
    if code.co_name.isidentifier():
        yield (code.co_firstlineno, code.co_name), code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _functions(inner)


def _twins(path: str, kept: Collection[int]) -> dict[CodeType, CodeType]:
    try:
        with open(path, "rb") as file:
            source = file.read()
        whole, lean = (
            dict(_functions(compile(code, path, "exec", dont_inherit=True)))
            for code in (source, _Folder(kept).visit(ast.parse(source)))
        )
    except (OSError, SyntaxError, RecursionError):
        return {}
    return {code: lean[key] for key, code in whole.items() if key in lean and code.co_freevars == lean[key].co_freevars}


def fold_switches(kept: Collection[int]) -> None:
    """A function that an import hook has rewritten equals nothing in its file, and stays as it is."""
    gc.unfreeze()
    functions = [found for found in gc.get_objects() if type(found) is FunctionType]
    gc.freeze()
    instrumented = [function for function in functions if "_diffmut_" in function.__code__.co_names]
    twins = {path: _twins(path, kept) for path in {function.__code__.co_filename for function in instrumented}}
    for function in instrumented:
        code = function.__code__
        function.__code__ = twins[code.co_filename].get(code, code)
