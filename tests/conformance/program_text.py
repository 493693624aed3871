"""What the Python and Java writers share: names, and the cutting of a key into randomly spelt pieces."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, pairwise
from random import Random
from string import Template

from program_plans import Key, Value

Spelling = Callable[[Key, int], str]
LOOPING_SCRIPT = "for _, key in ipairs(KEYS) do redis.call('INCR', key) end"
# The shebang makes the server refuse an undeclared key in another slot even when the same node owns it.
ARGV_SCRIPT = "#!lua\nredis.call('INCR', KEYS[1])\nreturn redis.call('GET', ARGV[1])"


@dataclass(frozen=True)
class Keys:
    """The keys of the operation: as a list, as variable arguments, their number, and each alone if that is known."""

    listed: str
    spread: str
    size: str
    singles: Sequence[str] = ()

    def fit(self, template: str) -> bool:
        """`$a` and `$b` stand for exactly two keys, and `$a` and `$rest` for two or more."""
        if "$b" in template:
            return len(self.singles) == 2
        return "$a" not in template or bool(self.singles)

    def fill(self, template: str, **more: str) -> str:
        named = dict(zip("ab", self.singles), rest=", ".join(self.singles[1:]))
        return Template(template).substitute(named, list=self.listed, spread=self.spread, size=self.size, **more)


class Speller(ABC):
    """Writes expressions for keys. What they need at the top of the file gathers in `definitions`."""

    def __init__(self, rng: Random, serial: int) -> None:
        self.rng = rng
        self.serial = serial
        self.definitions: list[str] = []
        self._numbers = count(1)

    @abstractmethod
    def literal(self, text: str) -> str: ...

    @abstractmethod
    def as_text(self, value: Value) -> str: ...

    @abstractmethod
    def constant(self, code: str) -> str: ...

    @abstractmethod
    def spellings(self) -> Sequence[Spelling]:
        """Ways to build text in one expression."""

    @abstractmethod
    def carriers(self) -> Sequence[Spelling]:
        """Ways to have it built elsewhere."""

    def spell(self, key: Key, depth: int) -> str:
        """A string expression, nested at most `depth` deep, that a method call can follow."""
        match merged(key):
            case []:
                return self.literal("")
            case [Value() as value]:
                return self.as_text(value)
            case [str(text)] if depth <= 0 or self.chance(0.6):
                return self.constant(self.literal(text)) if self.chance(0.3) else self.literal(text)
        ways = self.carriers() if depth > 0 and self.chance(0.35) else self.spellings()
        return self.rng.choice(ways)(key, depth - 1)

    def pieces(self, key: Key, depth: int) -> list[str | Value]:
        """The key as text and values in turn, with some stretches of it made into values."""
        cuts = sorted({0, len(key), *(self.rng.randint(0, len(key)) for _ in range(2))})
        atoms: Key = []
        for start, end in pairwise(cuts):
            nested = depth > 0 and self.chance(0.3)
            atoms += [Value(self.spell(key[start:end], depth))] if nested else key[start:end]
        return [each for piece in merged(atoms) for each in self._with_numbers(piece)]

    def parameters(self, key: Key) -> tuple[Key, dict[Value, Value]]:
        """The key as a function sees it, and the argument for each parameter. Its last characters may be one."""
        last = key[-self.rng.randint(1, 5) :]
        if all(isinstance(atom, str) for atom in last) and self.chance(0.5):
            key = [*key[: -len(last)], Value(self.spell(last, 0))]
        values = list(dict.fromkeys(atom for atom in key if isinstance(atom, Value)))
        self.rng.shuffle(values)
        renamed = {value: replace(value, code=f"p{index}") for index, value in enumerate(values)}
        inner = [renamed[atom] if isinstance(atom, Value) else atom for atom in key]
        return inner, {parameter: value for value, parameter in renamed.items()}

    def replaced(self, key: Key, depth: int) -> str:
        template, calls = "", ""
        for piece in self.pieces(key, depth):
            if isinstance(piece, Value):
                mark = self.rng.choice(("{{v{}}}", "<v{}>", "@v{}@")).format(next(self._numbers))
                calls += f".replace({self.literal(mark)}, {self.as_text(piece)})"
                piece = mark
            template += piece
        return self.template(template) + calls

    def template(self, text: str) -> str:
        return self.constant(self.literal(text)) if self.chance(0.3) else self.literal(text)

    def fields(self, key: Key, depth: int) -> str:
        """Arguments that give the key when they are joined with colons."""
        cuts = [-1, *(index for index, atom in enumerate(key) if atom == ":"), len(key)]
        return ", ".join(self.spell(key[start + 1 : end], depth) for start, end in pairwise(cuts))

    def name(self, stem: str) -> str:
        """A name that no other program has, since they are all checked as one project."""
        return f"{stem}_{self.serial}_{next(self._numbers)}"

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def _with_numbers(self, piece: str | Value) -> Iterator[str | Value]:
        if isinstance(piece, Value) or self.chance(0.6):
            yield piece
            return
        for part in filter(None, re.split(r"(0\d{4}|[1-9]\d*)", piece)):
            if re.fullmatch(r"0\d{4}|[1-9]\d*", part):
                yield Value(str(int(part)), "padded" if part[0] == "0" else "number")
            else:
                yield part


def merged(key: Key) -> list[str | Value]:
    pieces: list[str | Value] = []
    for is_text, group in groupby(key, lambda atom: isinstance(atom, str)):
        atoms = list(group)
        pieces += ["".join(map(str, atoms))] if is_text else atoms
    return pieces


def codes(values: Iterable[str | Value]) -> list[str]:
    return [value.code for value in values if isinstance(value, Value)]


def indented(lines: Iterable[str]) -> list[str]:
    """Line breaks inside a statement are left alone, since they may be inside a literal."""
    return [f"    {line}" for line in lines]
