"""A job's parameters. Their values are bound to the SQL's markers, and never become its text."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .failure import Failure, blaming

# Databricks wants a default for every parameter of a workflow. This is that of one that must be given.
NO_VALUE = "(no value)"


@dataclass(frozen=True)
class Param:
    """The value of a parameter."""

    name: str


@dataclass(frozen=True)
class Env:
    """The value of an environment variable."""

    name: str
    fallback: "Formula | None" = None


# The parts of a text. None alone is a null.
Formula = Sequence[str | Param | Env | None]
Values = Mapping[str, str | None]


@dataclass(frozen=True)
class Parameter:
    name: str
    marker: str
    default: Formula | None = None
    view: str | None = None  # checks the text that is given, and spells it as a file would
    empty_is_null: bool = False
    fixed: Formula | None = None  # the only value for which the SQL is right
    inner: bool = False  # it is a container's, so only the job can set it
    secret: bool = False


def evaluate(formula: Formula, values: Values) -> str | None:
    texts = [_value_of(part, values) for part in formula]
    if texts == [None]:
        return None
    if None in texts:
        raise Failure("a null cannot be part of a text")
    return "".join(text or "" for text in texts)


def _value_of(part: str | Param | Env | None, values: Values) -> str | None:
    if isinstance(part, Param):
        return values[part.name]
    if not isinstance(part, Env):
        return part
    if part.name in os.environ:
        return os.environ[part.name]
    if part.fallback is None:
        raise Failure(f"the environment variable {part.name} is not set")
    return evaluate(part.fallback, values)


def bind(parameters: Sequence[Parameter], given: Mapping[str, str], checked: Callable[[str, str], str]) -> Values:
    """Returns every parameter's value. Each comes after those that its default reads."""
    names = [p.name for p in parameters if not p.inner]
    for name in given:
        if name not in names:
            raise Failure(f"--set {name}: the job has no such parameter; it has {', '.join(names) or 'none'}")
    values: dict[str, str | None] = {}
    for p in parameters:
        with blaming(f"the parameter {p.name}"):
            text: str | None = given.get(p.name, NO_VALUE)
            if p.name not in given and p.default is not None:
                text = evaluate(p.default, values)
            if text is not None and NO_VALUE in text:
                raise Failure(f"it has no value; pass --set {p.name}=VALUE")
            if text == "" and p.empty_is_null:
                text = None
            if text is not None and p.view is not None:
                text = checked(p.view, text)
            if p.fixed is not None and text != evaluate(p.fixed, values):
                raise Failure(f"the SQL was written for {p.fixed[0]!r}; export the job again with --set {p.name}=VALUE")
            values[p.name] = text
    return values
