"""The tables, and arguments made from their selectors."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Table = dict[str, Any]

TABLES = Path(__file__).resolve().parents[2] / "tables"
COMMANDS: Table = tomllib.loads((TABLES / "commands.toml").read_text())

# What every argument that is no key gets. It is also a count, a timeout, a stream id and a function's name. No test
# key shares its slot, so a key that a row overlooks makes the call fail.
FILLER = "1"


class Mismatch(Exception):
    """A row's selectors do not fit the method's parameters."""


@dataclass(frozen=True)
class Row:
    api: str
    method: str
    overload: int
    fields: Table

    @property
    def command(self) -> str:
        return str(self.fields.get("command", self.method.upper()))

    @property
    def name(self) -> str:
        return self.method if self.overload == 1 else f"{self.method}#{self.overload}"

    @property
    def is_multi_key(self) -> bool:
        return "words" in self.fields or ("keys" in self.fields and self.command in COMMANDS["multi-key"])

    @property
    def is_raw(self) -> bool:
        """Whether the caller names the command."""
        return not self.fields.get("words", "name").startswith("name")

    @property
    def is_scan(self) -> bool:
        return "pattern" in self.fields or self.command == "SCAN"


@dataclass(frozen=True)
class Parameter:
    # text, number, list, map, pattern, function, carrier (an object that holds keys) or other. Python's `any` takes
    # whatever the selector says.
    shape: str
    variadic: bool = False
    name: str = ""
    optional: bool = False
    keyword_only: bool = False


class Language:
    """The client tables of one language."""

    def __init__(self, name: str) -> None:
        self.name = name
        paths = sorted(path for path in (TABLES / name).glob("*.toml") if path.stem != "standard")
        libraries = [tomllib.loads(path.read_text()) for path in paths]
        self.clients: Table = {key: value for each in libraries for key, value in each.get("clients", {}).items()}
        self.apis: Table = {key: value for each in libraries for key, value in each.get("apis", {}).items()}

    def rows(self, api: str) -> list[Row]:
        rows = []
        for key, fields in self.apis[api].get("methods", {}).items():
            names, _, overload = key.partition("#")
            rows += [Row(api, method, int(overload or 1), fields) for method in names.split()]
        return rows

    def row_for(self, row: Row, parameters: list[Parameter]) -> Row | None:
        """Which of the rows for the same method describes this overload."""
        rivals = sorted((each for each in self.rows(row.api) if each.method == row.method), key=lambda r: r.overload)
        return next((each for each in rivals if _holds(each.fields.get("when"), parameters)), None)


def _holds(when: str | None, parameters: list[Parameter]) -> bool:
    if when is None:
        return True
    position, shape = when.split(":")
    return int(position) < len(parameters) and shape in ("given", parameters[int(position)].shape)


def place_keys(selectors: list[str], parameters: list[Parameter], keys: Iterator[str]) -> list[Any]:
    """A value for each parameter: keys where the selectors say, and None elsewhere."""
    repeats = 4 if any("/" in selector or "@" in selector for selector in selectors) else 2
    owners = [index for index, each in enumerate(parameters) for _ in range(repeats if each.variadic else 1)]
    spread = [parameters[owner] for owner in owners]
    values: list[Any] = [None] * len(spread)
    for selector in selectors:
        if counted := re.search(r"n@(\d+)", selector):
            values[int(counted[1])] = 2
        for position in select(selector, spread):
            values[position] = _keys_for(selector, spread[position], keys)
    grouped = [[value for owner, value in zip(owners, values) if owner == index] for index in range(len(parameters))]
    return [group if each.variadic else group[0] for each, group in zip(parameters, grouped)]


def select(selector: str, parameters: list[Parameter]) -> list[int]:
    """The positions that a selector means, after checking that its keywords are the names of those parameters."""
    where, *keywords = selector.lstrip("*?~").split(":")
    named = [index for index, each in enumerate(parameters) if each.name in keywords]
    if keywords and not named:
        raise Mismatch(f"no parameter is named as in `{selector}`")
    if where == "-":
        return named
    count = sum(not each.keyword_only for each in parameters)
    positions = [position for position in _positions(where, count) if position < count]
    if keywords and not positions:
        return named
    if keywords and positions != named[:1]:
        raise Mismatch(f"`{selector}` is at position {named[0]}")
    return positions


def _positions(where: str, count: int) -> range:
    if where == "this":
        return range(0)
    if where == "last":
        return range(count)[-1:]
    if where.startswith("n@"):
        return range(int(where[2:]) + 1, int(where[2:]) + 3)
    if span := re.fullmatch(r"(\d+)\.\.(-\d+)?(?:/(\d+))?", where):
        return range(int(span[1]), count + int(span[2] or 0), int(span[3] or 1))
    return range(int(where), int(where) + 1)


def _keys_for(selector: str, parameter: Parameter, keys: Iterator[str]) -> Any:
    prefix, shape = selector[0], parameter.shape
    if shape == "any":
        shape = "list" if prefix in "*?~" else "text"
    if shape == "text" and prefix != "*":
        return next(keys)
    if shape == "list" and prefix in "*?~":
        return [next(keys), next(keys)]
    if shape == "map" and prefix in "*?~":
        return {next(keys): FILLER, next(keys): FILLER}
    if shape == "carrier":
        return [next(keys), next(keys)]
    if prefix == "~" or shape == "other":
        return None
    raise Mismatch(f"`{selector}` takes a {shape} for {'keys' if prefix == '*' else 'a key'}")


def command_words(positions: str, arity: int, keys: Iterator[str]) -> list[str]:
    """The arguments of a command with the server's `arity`, with keys where commands.toml has `positions`."""
    words: list[str] = []
    least = abs(arity) - 1

    def pad(length: int) -> None:
        words.extend([FILLER] * (length - len(words)))

    for part in positions.split():
        if part == "half=STREAMS":
            # Valkey finds no keys after a word that it does not know. Only XREADGROUP needs more than three words.
            words += ["GROUP", FILLER, FILLER] if least > 3 else []
            words += ["STREAMS", next(keys), next(keys), FILLER, FILLER]
        elif keyword := re.fullmatch(r"(after|all)=(\w+)", part):
            pad(least)
            words += [keyword[2], next(keys)] if keyword[1] == "after" else [keyword[2], next(keys), next(keys)]
        elif span := re.fullmatch(r"(n@)?(\d+)(\.\.(-1)?)?(?:/(\d+))?", part):
            pad(int(span[2]))
            words += ["3"] if span[1] else []
            for _ in range(3 if span[1] or span[3] else 1):
                words += [next(keys)] + [FILLER] * (int(span[5] or 1) - 1)
            words += [FILLER] if span[4] else []
        else:
            raise Mismatch(f"`{part}` is no key position")
    pad(least)
    # Further words show whether the server takes more keys than the table says.
    closed = not re.search(r"\.\.|all=|half=|/", positions)
    return words + [FILLER] * 2 * (closed and arity < 0)
