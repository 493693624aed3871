"""What the clients part asks of a language: to list a method's overloads, and to make calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from rows import FILLER, Parameter


@dataclass(frozen=True)
class Call:
    method: str
    # One value for each parameter. The driver makes up a value in place of None.
    arguments: list[Any] = field(default_factory=list)
    overload: str | None = None


# Calls, each made on the result of the one before.
Chain = Sequence[Call]


@dataclass(frozen=True)
class Subject:
    """An object of a real client, with the client and API that the tables have for it."""

    client: str
    api: str
    # Which groups of commands it has: `pipeline` (a plain one), `default-pipeline`, `batch` or a kind of transaction.
    groups: str = ""
    write: Callable[[str], Chain] = lambda key: [Call("set", [key, FILLER])]
    # Tells apart several objects with one client.
    variant: str = ""
    # APIs that the tables reach from this one, but that another subject covers.
    skips: str = ""
    # The group on which it has WATCH.
    watches_in: str = "direct"

    @property
    def name(self) -> str:
        return f"{self.client} {self.variant}".strip()


@dataclass(frozen=True)
class Reply:
    error: str = ""
    # The result is one page of a scan, so the nodes that it reached say nothing.
    page: bool = False


class Driver(Protocol):
    """`group` is one of the subject's groups, or `direct`."""

    def overloads(self, subject: Subject, group: str, path: Chain, method: str) -> dict[str, list[Parameter]]: ...

    def attempt(self, subject: Subject, group: str, chains: Sequence[Chain]) -> Reply: ...
