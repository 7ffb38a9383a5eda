"""Checks instrumented source against Python's own parser.

Reads cases as JSON lines. With all switches off the tree must be the original's; with one on, its plain edit's.
"""

import ast
import json
import sys
import warnings

COMPARISONS = {"lt": ast.Lt, "le": ast.LtE, "gt": ast.Gt, "ge": ast.GtE}
UPDATES = {
    "iadd": ast.Add,
    "isub": ast.Sub,
    "imul": ast.Mult,
    "itruediv": ast.Div,
    "ifloordiv": ast.FloorDiv,
    "imod": ast.Mod,
    "ipow": ast.Pow,
    "ilshift": ast.LShift,
    "irshift": ast.RShift,
    "iand": ast.BitAnd,
    "ior": ast.BitOr,
    "ixor": ast.BitXor,
}


def helper(node):
    is_helper = isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "_diffmut_do_"
    return node.attr if is_helper else None


class Resolve(ast.NodeTransformer):
    """Evaluates the switches and takes the probes away. On plain source it only flattens `and` and `or`."""

    def __init__(self, active):
        self.active = active

    def switch(self, node):
        """The value of a test that is made of a switch alone, or else None."""
        if isinstance(node, ast.Subscript) and getattr(node.value, "id", None) == "_diffmut_":
            return self.active.get(node.slice.value, 0)
        if isinstance(node, ast.UnaryOp) and self.switch(node.operand) is not None:
            return not self.switch(node.operand)
        if isinstance(node, ast.Compare) and self.switch(node.left) is not None:
            return self.switch(node.left) == node.comparators[0].value
        return None

    def visit_IfExp(self, node):
        if self.switch(node.test) is not None:
            return self.visit(node.body if self.switch(node.test) else node.orelse)
        return self.visit(node.test) if self.switch(node.orelse) is not None else self.generic_visit(node)

    def visit_BoolOp(self, node):
        first = node.values[0]
        counts = isinstance(first, ast.BoolOp) and helper(getattr(first.values[0], "func", None)) == "round"
        if counts or (isinstance(node.op, ast.Or) and self.switch(first) is not None):
            return self.visit(node.values[1])
        self.generic_visit(node)
        same = [value.values if type(getattr(value, "op", None)) is type(node.op) else [value] for value in node.values]
        node.values = [operand for operands in same for operand in operands]
        return node

    def visit_Call(self, node):
        if helper(node.func) in ("value", "truth"):
            return self.visit(node.args[1])
        if isinstance(node.func, ast.Subscript) and helper(node.func.value):
            left, right = map(self.visit, node.args)
            return ast.Compare(left, [COMPARISONS[helper(node.func.value)]()], [right])
        return self.generic_visit(node)

    def visit_Assign(self, node):
        self.generic_visit(node)
        name = helper(getattr(node.value, "func", None))
        return ast.AugAssign(node.targets[0], UPDATES[name](), node.value.args[1]) if name in UPDATES else node

    def visit_If(self, node):
        is_guard = isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And)
        if is_guard and (active := self.switch(node.test.values[0])) is not None:
            node.test = node.test.values[1]
            return self.generic_visit(node) if active else None
        if self.switch(node.test) is None:
            return self.generic_visit(node)
        if self.switch(node.test):
            return [self.visit(statement) for statement in node.body]
        return ast.Pass() if isinstance(node.test, ast.UnaryOp) else None

    def visit_Expr(self, node):
        self.generic_visit(node)
        return ast.Pass() if isinstance(node.value, ast.Constant) and node.value.value is None else node

    def visit_match_case(self, node):
        if node.guard and self.switch(node.guard) is not None:
            node.guard = None if self.switch(node.guard) else ast.Constant(False)
        return self.generic_visit(node)

    def visit_ExceptHandler(self, node):
        self.generic_visit(node)
        node.type = None if getattr(node.type, "id", None) == "BaseException" else node.type
        return node

    def visit_FunctionDef(self, node):
        self.generic_visit(node)
        node.decorator_list = [item for item in node.decorator_list if ast.unparse(item) != "lambda f: f"]
        return node

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef


def shape(source, active=None):
    source = source.removeprefix("\ufeff")
    compile(source, "<case>", "exec", dont_inherit=True)
    return ast.dump(Resolve(active or {}).visit(ast.parse(source)))


def faults(case):
    try:
        original = shape(case["original"])
    except (SyntaxError, ValueError):
        return
    if shape(case["instrumented"]) != original:
        yield "differs with all switches off"
    for mutant in case["mutants"]:
        edited = shape(mutant["edited"])
        if mutant["switch"] and edited != shape(case["instrumented"], dict([mutant["switch"]])):
            yield f"differs from the plain edit at {mutant['label']}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(10_000)
    for case in map(json.loads, sys.stdin):
        try:
            for fault in faults(case):
                print(case["name"], fault)
        except SyntaxError as error:
            print(case["name"], "does not compile:", error, error.text)
