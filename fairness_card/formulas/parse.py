"""Parses a formula into a small tree. Python's `ast` reads the syntax, and only the listed forms are kept."""

import ast
import keyword
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, closest, counted
from fairness_card.formulas.functions import FUNCTIONS
from fairness_card.tables.column_mapping import count_groups, pattern_fault

MAX_LENGTH = 4000
MAX_DEPTH = 100
MAX_POWER = 100

_TEXT = re.compile(r"""(?:\b[rR])?(?:'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|'[^']*'|"[^"]*")""", re.DOTALL)
_NUMBER = re.compile(r"(?:[0-9_]{1,60}\.?[0-9]{0,60}|\.[0-9]{1,60})(?:[eE][-+]?[0-2]?[0-9]{1,2})?")
_SIGNS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.USub: "negative",
    ast.UAdd: "positive",
    ast.Not: "not",
    ast.And: "and",
    ast.Or: "or",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
}
_IS_MISSING = "write missing(x), or not missing(x)"
_INSTEAD: dict[type[ast.AST], str] = {
    ast.BitAnd: "write `and` in place of &",
    ast.BitOr: "write `or` in place of |",
    ast.Invert: "write `not` in place of ~",
    ast.BitXor: "write a power with **",
    ast.Is: _IS_MISSING,
    ast.IsNot: _IS_MISSING,
}
_QUOTE_HEADER = "write a header with spaces or signs, or one that is a word of Python, as col('HEADER')"


class FormulaError(Exception):
    """A fault in a formula, at the character `offset`."""

    def __init__(self, message: str, hint: str, offset: int, rule: str = "formula-invalid") -> None:
        super().__init__(message)
        self.hint, self.offset, self.rule = hint, offset, rule

    def problem(self, at: Pointer) -> Problem:
        return Problem(self.rule, at, str(self), self.hint, offset=self.offset)


@dataclass(frozen=True)
class Constant:
    value: Fraction | str | None
    offset: int = field(compare=False)


@dataclass(frozen=True)
class Name:
    """A column, or between quantities a metric. `a.b[0]` has the path a, b, 0."""

    path: tuple[str, ...]
    offset: int = field(compare=False)

    @property
    def text(self) -> str:
        return ".".join(self.path)


@dataclass(frozen=True)
class Call:
    """An operator or a function. A chain of `and` or `or` is one call, and `if` takes its test first.

    `pick` and `among` are an index into and `in` a written list, which follows their first argument.
    `item` and `holds` are the same for a JSON list, which is their second.
    """

    operation: str
    arguments: tuple["Expression", ...]
    offset: int = field(compare=False)


Expression = Constant | Name | Call


def parts(expression: Expression) -> Iterator[Expression]:
    yield expression
    for argument in expression.arguments if isinstance(expression, Call) else ():
        yield from parts(argument)


def names(expression: Expression) -> list[Name]:
    """The different names in a formula, from left to right."""
    found = (part for part in parts(expression) if isinstance(part, Name))
    return list(dict.fromkeys(sorted(found, key=lambda name: name.offset)))


@lru_cache(maxsize=1024)
def parse(text: str) -> Expression:
    """The tree of a formula. Raises `FormulaError` for anything that is not in the format."""
    if len(text) > MAX_LENGTH:
        raise _too_large(f"the formula is longer than {MAX_LENGTH:,} characters", 0)
    # Texts are blanked, since a backslash in them is no escape, and are later cut from the formula itself.
    code = re.sub(r"\s", " ", _TEXT.sub(lambda found: f"'{'_' * (len(found[0]) - 2)}'", text))
    if stray := re.search(r"[#\\\0\ud800-\udfff]", code):
        raise FormulaError(f"{stray[0]!r} cannot stand in a formula", _QUOTE_HEADER, stray.start())
    indent = len(code) - len(code.lstrip())
    try:
        with warnings.catch_warnings(action="ignore"):  # Python has advice on `1if`
            tree = ast.parse(code[indent:], mode="eval")
    except (RecursionError, MemoryError) as error:
        raise _too_deep(0) from error
    except SyntaxError as error:
        raise _syntax_error(error, code, indent) from error
    return _Converter(text, code, indent).convert(tree.body, 1)


def _too_large(message: str, offset: int) -> FormulaError:
    return FormulaError(message, "work it out in several parts, each with a name", offset, "card-too-large")


def _too_deep(offset: int) -> FormulaError:
    return _too_large(f"the formula is nested more than {MAX_DEPTH} levels deep", offset)


def _syntax_error(error: SyntaxError, code: str, indent: int) -> FormulaError:
    if "too many" in error.msg:
        return _too_deep(0)
    offset = min(indent + (error.offset or len(code)) - 1, len(code.rstrip()) - 1)
    words = {*re.findall(r"\w+", code)}.intersection(keyword.kwlist)
    if re.search(r"(?<![=!<>])=(?!=)", code):
        hint = "compare with ==, not ="
    elif re.search("[‘’“”]", code):
        hint = "write text in straight quotes"
    elif re.search(r"[^\W\d]\w*\.\d", code):
        hint = "write an item of a list as name[0], or its column as col('name.0')"
    elif "if" in words and "else" not in words:
        hint = "write `a if test else b`, with None for a missing value"
    else:
        hint = f"check its brackets and quotes, and {_QUOTE_HEADER}"
    return FormulaError("this cannot be read as a formula", hint, max(offset, 0))


class _Converter:
    def __init__(self, text: str, code: str, indent: int) -> None:
        self._text = text
        # `ast` counts bytes.
        self._offsets = [i for i in range(indent, len(code)) for _ in code[i].encode()] + [len(code)]
        self._size = 0

    def convert(self, node: ast.expr, depth: int) -> Expression:
        at, self._size = self._offsets[node.col_offset], self._size + 1
        if depth > MAX_DEPTH or self._size > MAX_LENGTH:  # a chain of comparisons uses its middle twice
            raise _too_deep(at)
        match node:
            case ast.Constant():
                return self._constant(node)
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self._reference(node, depth)
            case ast.UnaryOp(op, operand):
                return self._call(self._sign(op, node), [operand], node, depth)
            case ast.BinOp(left, op, right):
                return _checked(self._call(self._sign(op, node), [left, right], node, depth))
            case ast.BoolOp(op, values):
                return self._call(self._sign(op, node), values, node, depth)
            case ast.IfExp(test, body, orelse):
                return self._call("if", [test, body, orelse], node, depth)
            case ast.Compare(left, ops, comparators):
                pairs = zip(ops, pairwise([left, *comparators]), strict=True)
                links = tuple(self._comparison(op, a, b, depth) for op, (a, b) in pairs)
                return Call("and", links, at) if links[1:] else links[0]
            case ast.Call(ast.Name(name), arguments, []):
                return self._function(name, arguments, node, depth)
        raise self._refused(node)

    def _call(self, operation: str, arguments: list[ast.expr], node: ast.expr, depth: int) -> Call:
        converted = tuple(self.convert(argument, depth + 1) for argument in arguments)
        return Call(operation, converted, self._offsets[node.col_offset])

    def _written(self, node: ast.expr) -> str:
        return self._text[self._offsets[node.col_offset] : self._offsets[node.end_col_offset or 0]]

    def _refused(self, node: ast.expr, hint: str | None = None) -> FormulaError:
        if isinstance(node, ast.List | ast.Tuple):
            hint = hint or "a list stands after `in`, or before an index as in [a, b][i]"
        hint = (
            hint or f"a formula has values, names, operators and functions such as lower(x); {_QUOTE_HEADER}"
        )
        message = f"{clip(' '.join(self._written(node).split()))} is not a form that a formula can have"
        return FormulaError(message, hint, self._offsets[node.col_offset])

    def _sign(self, operator: ast.AST, node: ast.expr) -> str:
        if type(operator) not in _SIGNS:
            raise self._refused(node, _INSTEAD.get(type(operator)))
        return _SIGNS[type(operator)]

    def _constant(self, node: ast.Constant) -> Constant:
        written, at = self._written(node), self._offsets[node.col_offset]
        if node.value is None or isinstance(node.value, bool):
            return Constant(None if node.value is None else Fraction(node.value), at)
        if _TEXT.fullmatch(written):
            return Constant(written.lstrip("rR")[1:-1], at)
        if _NUMBER.fullmatch(written) and abs(number := Fraction(written)) < 10**300:
            return Constant(number, at)
        raise self._refused(node, "write a number in decimals, below 1e300, or one text in quotes")

    def _reference(self, node: ast.Name | ast.Attribute | ast.Subscript, depth: int) -> Expression:
        at = self._offsets[node.col_offset]
        if isinstance(node, ast.Name):
            return Name((self._written(node),), at)
        if isinstance(node, ast.Subscript) and isinstance(node.value, ast.List | ast.Tuple):
            return self._call("pick", [node.slice, *self._items(node.value)], node, depth)
        whole = self.convert(node.value, depth + 1)
        if not isinstance(whole, Name):
            raise self._refused(node)
        if isinstance(node, ast.Attribute):
            return Name((*whole.path, node.attr), at)
        index = self.convert(node.slice, depth + 1)
        if isinstance(index, Constant) and index.value is not None:
            return Name((*whole.path, str(index.value)), at)
        return Call("item", (index, whole), at)

    def _items(self, node: ast.List | ast.Tuple) -> list[ast.expr]:
        if not node.elts:
            raise self._refused(node, "give the list an item")
        return node.elts

    def _comparison(self, operator: ast.cmpop, left: ast.expr, right: ast.expr, depth: int) -> Call:
        sign = self._sign(operator, left)
        if sign not in ("in", "not in"):
            call = self._call(sign, [left, right], left, depth)
        elif isinstance(right, ast.List | ast.Tuple):
            call = self._call("among", [left, *self._items(right)], left, depth)
        elif not isinstance((call := self._call("holds", [left, right], left, depth)).arguments[1], Name):
            raise self._refused(right, "`in` looks in a list; to look in a text, write contains(text, part)")
        if Constant(None, 0) in call.arguments:
            raise FormulaError("a comparison with None is never true or false", _IS_MISSING, call.offset)
        return Call("not", (call,), call.offset) if sign == "not in" else call

    def _function(self, name: str, arguments: list[ast.expr], node: ast.expr, depth: int) -> Expression:
        at = self._offsets[node.col_offset]
        if name not in FUNCTIONS:
            meant = closest(name, FUNCTIONS)
            hint = f"did you mean {meant}?" if meant else f"the functions are {', '.join(sorted(FUNCTIONS))}"
            raise FormulaError(f"there is no function {clip(name)}", hint, at)
        fewest, most = FUNCTIONS[name]
        if not fewest <= len(arguments) <= most:
            takes = counted(fewest, "argument") + {0: "", 1: f" or {most}"}.get(most - fewest, " or more")
            hint = "a formula works on one row; `aggregate` and `take` work on many"
            raise FormulaError(f"{name} takes {takes}", hint if most > 2 else "correct them", at)
        call = self._call(name, arguments, node, depth)
        return Name((_quoted(call, 0),), at) if name == "col" else _checked(call)


def _quoted(call: Call, index: int) -> str:
    argument = call.arguments[index]
    if not isinstance(argument, Constant) or not isinstance(argument.value, str):
        raise FormulaError(f"{call.operation} needs a fixed text here", "write it in quotes", argument.offset)
    return argument.value


def _checked(call: Call) -> Call:
    """Refuses a pattern that is none, and a power that is too high."""
    if call.operation == "**":
        power = call.arguments[1]
        power = power.arguments[0] if isinstance(power, Call) and power.operation == "negative" else power
        if isinstance(power, Constant) and isinstance(power.value, Fraction) and power.value > MAX_POWER:
            message = f"a power above {MAX_POWER} is not worked out"
            raise FormulaError(message, "use exp and log", power.offset, "card-too-large")
    if call.operation in ("matches", "extract", "replace"):
        pattern = _quoted(call, 1)
        if fault := pattern_fault(pattern, 1 if call.operation == "extract" else None):
            raise FormulaError(*fault, call.arguments[1].offset)
    if call.operation == "replace":
        used = re.findall(r"\\(.?)", _quoted(call, 2), re.DOTALL)
        if not {*used} <= {"\\", *map(str, range(min(9, count_groups(pattern)) + 1))}:
            message, hint = (
                "this names no group of the pattern",
                r"write \1 for its first, and \\ for a backslash",
            )
            raise FormulaError(message, hint, call.arguments[2].offset)
    return call
