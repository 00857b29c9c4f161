"""A formula's text as a tree. The grammar is R's, and Python's `**`, `//` and lists are in it too.

Nothing is ever run as code, so any name can be a column's.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from tutorlib.errors import TutorlibError

MOST_CHARACTERS = 50_000
NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
QUOTED = r"`(?:[^`]|``)*`"  # a backtick in the name is doubled
TOKEN = re.compile(
    rf"""(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?L?)|(?P<name>{NAME})|(?P<quoted>{QUOTED})
    |(?P<string>'[^']*'|"[^"]*")|(?P<symbol>%in%|%/%|%%|::|\*\*|//|\|\||[<>=!]=|\S)""",
    re.VERBOSE,
)
CONSTANTS = {
    **dict.fromkeys(["TRUE", "True"], True),
    **dict.fromkeys(["FALSE", "False"], False),
    **dict.fromkeys(["pi", "np.pi"], math.pi),
    **dict.fromkeys(["Inf", "np.inf"], math.inf),
    **{name: name for name in ["contr.sum", "contr.treatment", "contr.helmert", "contr.poly"]},
}
# T and F are common names of columns, so they mean TRUE and FALSE only for these options.
SWITCHES = {"raw", "center", "scale", "right", "include.lowest", "na.rm"}
PACKAGES = ("base", "stats", "splines")  # of R, whose functions these are

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
POWERS = ("^", "**")
_LOOSEST_FIRST = [
    ("~",),
    ("|", "||"),
    ("&",),
    ("not",),
    COMPARISONS,
    ("+", "-"),
    ("*", "/", "//", "%"),
    ("%%", "%/%", "%in%"),
    (":",),
    ("sign",),
    POWERS,
]
BINDING = {symbol: rank for rank, symbols in enumerate(_LOOSEST_FIRST) for symbol in symbols}
PREFIXES = {"!": BINDING.pop("not"), **dict.fromkeys("+-", BINDING.pop("sign"))}


@dataclass(frozen=True, eq=False)
class Expression:
    """Two expressions are equal if they have the same standard spelling, `text`."""

    text: str
    kind: Literal["column", "constant", "call", "operator", "prefix"]
    head: Any  # the column's name, the constant, the function's name or the symbol
    parts: tuple[Expression, ...] = ()
    options: tuple[tuple[str, Expression], ...] = ()  # a call's named arguments
    bracketed: bool = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def children(self) -> tuple[Expression, ...]:
        return (*self.parts, *(value for _, value in self.options))

    def walk(self) -> Iterator[Expression]:
        waiting = [self]
        while waiting:
            yield (each := waiting.pop())
            waiting += reversed(each.children)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.head for each in self.walk() if each.kind == "column"))

    def is_operator(self, *symbols: str) -> bool:
        return self.kind == "operator" and self.head in symbols

    def is_call(self, *names: str) -> bool:
        return self.kind == "call" and self.head in names

    @property
    def is_choice(self) -> bool:
        return self.is_call("ifelse", "where", "np.ifelse", "np.where")

    @cached_property
    def is_condition(self) -> bool:
        if self.is_call("I") and self.parts:
            return self.parts[0].is_condition
        if self.is_choice:
            test_first = [v for k, v in self.options if k == "test"] + list(self.parts)
            branches = test_first[1:] + [v for k, v in self.options if k != "test"]
            return all(each.is_condition or isinstance(each.head, bool) for each in branches)
        negated = self.kind == "prefix" and self.head == "!"
        return (
            negated
            or self.is_call("as.logical")
            or self.is_operator(*COMPARISONS, "&", "|", "%in%")
        )


def quoted(name: str) -> str:
    """A column's name as a formula must spell it."""
    is_plain = re.fullmatch(NAME, name) and name not in CONSTANTS and name != "."
    return name if is_plain else f"`{name.replace('`', '``')}`"


def unquote(word: str) -> str:
    return word[1:-1].replace("``", "`") if re.fullmatch(QUOTED, word) else word


def parse(text: str) -> Expression:
    if len(text) > MOST_CHARACTERS:
        raise TutorlibError(f"A formula can have at most {MOST_CHARACTERS:,} characters.")
    reader = _Reader(text)
    symbols = [token[0] for token in reader.tokens]
    if symbols.count("~") != 1:
        raise TutorlibError(f"The formula {text!r} needs one '~', as in 'y ~ conc'.")
    if symbols.count("(") != symbols.count(")"):
        raise TutorlibError(f"The brackets in the formula {text!r} do not pair up.")
    if "~" in (symbols[0], symbols[-1]):
        raise TutorlibError(f"Part of the formula {text!r} is empty. Write it like 'y ~ conc'.")
    whole = reader.expression()
    if reader.peek() or not whole.is_operator("~"):
        raise reader.unexpected()
    return whole


class _Reader:
    """Reads by precedence climbing: an operand, then each operator that binds tightly enough."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens, self.at = text, list(TOKEN.finditer(text)), 0

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead][0] if self.at + ahead < len(self.tokens) else ""

    def take(self) -> str:
        self.at += 1
        return self.peek(-1)

    def expression(self, loosest: int = 0) -> Expression:
        left = self.operand()
        while BINDING.get(self.peek(), -1) >= loosest:
            symbol = self.take()
            right = self.expression(BINDING[symbol] + (symbol not in POWERS))
            if symbol in COMPARISONS and left.is_operator(*COMPARISONS) and not left.bracketed:
                raise TutorlibError(
                    f"In the formula {self.text!r}, join two comparisons with &: "
                    f"{left.text} & {left.parts[1].text} {symbol} {right.text}."
                )
            left = operation(symbol, left, right)
        return left

    def operand(self) -> Expression:
        if self.peek() in PACKAGES and self.peek(1) == "::" and self.peek(3) == "(":
            self.at += 2
        kind = self.tokens[self.at].lastgroup if self.peek() else "symbol"
        if kind == "symbol" and self.peek() not in (*PREFIXES, "(", "["):
            raise self.unexpected()
        word = self.take()
        if word in PREFIXES:
            inner = self.expression(PREFIXES[word])
            return Expression(word + _spelled(inner, PREFIXES[word]), "prefix", word, (inner,))
        if kind == "symbol":
            listed = self.call("c", word)
            is_single = word == "(" and len(listed.parts) == len(listed.children) == 1
            return replace(listed.parts[0], bracketed=True) if is_single else listed
        if kind == "number":
            digits = word.removesuffix("L")
            shown = (digits.lstrip("0") or "0") if digits.isdecimal() else repr(float(digits))
            return Expression(shown.replace("inf", "Inf"), "constant", float(digits))
        if kind == "string":
            return Expression(repr(word[1:-1]), "constant", word[1:-1])
        if kind == "name" and self.peek() == "(":
            return self.call(word, word + self.take())
        if word in CONSTANTS:
            return Expression(word, "constant", CONSTANTS[word])
        if word == ".":
            raise TutorlibError(f"'.' cannot stand there in {self.text!r}. Name each predictor.")
        return Expression(quoted(unquote(word)), "column", unquote(word))

    def call(self, name: str, opening: str) -> Expression:
        closing = "]" if opening == "[" else ")"
        parts, options, shown = [], [], []
        while self.peek() != closing:
            if self.peek(1) == "=":
                option, _, value = self.take(), self.take(), self.expression(1)
                if option in SWITCHES and value.text in ("T", "F"):
                    value = Expression(value.text, "constant", value.text == "T")
                options.append((option, value))
                shown.append(f"{option}={value.text}")
            else:
                parts.append(self.expression(1))
                if name == "C" and len(parts) == 2 and f"contr.{parts[1].text}" in CONSTANTS:
                    parts[1] = Expression(parts[1].text, "constant", f"contr.{parts[1].text}")
                shown.append(parts[-1].text)
            if self.peek() == ",":
                self.take()
            elif self.peek() != closing:
                raise self.unexpected()
        text = opening + ", ".join(shown) + self.take()
        return Expression(text, "call", name, tuple(parts), tuple(options))

    def unexpected(self) -> TutorlibError:
        problem = "it ends too soon."
        if self.peek():
            before = self.text[: self.tokens[self.at].start()].strip()
            problem = f"{self.peek()!r} cannot " + (
                f"follow {before!r}." if before else "start it."
            )
            problem += {
                "$": " Name the column alone, without its table.",
                "::": " Name the function alone, without its package.",
                "[": " To pick rows, compute a column first. A name with [ goes in backticks.",
                "=": " To compare two values, write ==.",
                **dict.fromkeys(["&", "and", "or"], " Join conditions with one & or |."),
            }.get(self.peek(), " A name with spaces or symbols goes in backticks: `QTc change`.")
        return TutorlibError(f"The formula {self.text!r} could not be read: {problem}")


def operation(symbol: str, left: Expression, right: Expression) -> Expression:
    rank, is_power = BINDING[symbol], symbol in POWERS
    sides = [
        _spelled(left, rank + (is_power or symbol in COMPARISONS)),
        _spelled(right, rank + (not is_power)),
    ]
    if symbol in ("&", "|"):  # Python needs these brackets, so those who write it expect them
        sides = [f"({each.text})" if each.bracketed else each.text for each in (left, right)]
    between = symbol if symbol in ("^", ":") else f" {symbol} "
    return Expression(between.join(sides), "operator", symbol, (left, right))


def _spelled(operand: Expression, loosest: int) -> str:
    """With brackets only where they are needed."""
    ranks = {"operator": BINDING, "prefix": PREFIXES}.get(operand.kind)
    return f"({operand.text})" if ranks and ranks[operand.head] < loosest else operand.text
