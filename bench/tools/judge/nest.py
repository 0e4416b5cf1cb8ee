"""The tree of a generated loop nest."""

from __future__ import annotations

from typing import NamedTuple

# An integer, a name, or an operator with its operands.
Expression = int | str | tuple[str, "tuple[Expression, ...]"]


def apply(operator: str, *operands: Expression) -> Expression:
    return operator, operands


class Block(NamedTuple):
    body: list[Statement]


class Let(NamedTuple):
    name: str
    value: Expression


class For(NamedTuple):
    """The iterator runs up to and including `last`, or for ever if there is none."""

    name: str
    first: Expression
    last: Expression | None
    step: int
    body: Statement


class If(NamedTuple):
    condition: Expression
    then: Statement
    otherwise: Statement | None


class Call(NamedTuple):
    name: str
    arguments: list[Expression]


Statement = Block | Let | For | If | Call
