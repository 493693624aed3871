"""Hash slots, tables/commands.toml and tables/targets.toml against both servers."""

import json
import random
import subprocess
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import redis
from cluster import HOST, SERVERS, ask, connect, one_node
from rows import COMMANDS, FILLER, TABLES, command_words

VERSIONS = {"redis-server": "redis 8.", "valkey-server": "valkey 9."}
# Valkey 9.1.0 takes MSETEX across slots, but stores each key on the receiving node, where no client looks for it. So
# its target does not allow it.
UNCHECKED = {("valkey-server", "MSETEX")}
SEED = 16384
KEY_COUNT = 20_000
PIECES = [b"{", b"}", b"{", b"}", b"{}", b"a", b"user:", b"0", b" ", b"\\", b"\0", *(text.encode() for text in "é键🔑")]
BYTES = [bytes([byte]) for byte in range(256) if byte not in b"\r\n"]


@dataclass(frozen=True)
class Command:
    """An entry of the server's answer to COMMAND."""

    arity: int
    flags: list[bytes]
    specs: list[dict[bytes, Any]]
    subcommands: list["Command"]

    @staticmethod
    def parse(entry: list[Any]) -> "Command":
        return Command(entry[1], entry[2], [_pairs(spec) for spec in entry[8]], [Command.parse(e) for e in entry[9]])

    @property
    def only_key(self) -> int | None:
        """The position of its key, from 0, if it has exactly one. SORT_RO's patterns, of unknown place, are no keys."""
        specs = [spec for spec in self.specs if _pairs(spec[b"find_keys"])[b"type"] != b"unknown"]
        if len(specs) != 1:
            return None
        begin, find = (_pairs(_pairs(specs[0][step])[b"spec"]) for step in (b"begin_search", b"find_keys"))
        return begin[b"index"] - 1 if b"index" in begin and find.get(b"lastkey") == 0 else None

    @property
    def is_multi_key(self) -> bool:
        return (bool(self.specs) and self.only_key is None) or any(each.is_multi_key for each in self.subcommands)


def run(slotlint: Path) -> list[str]:
    disagreements = []
    for server in SERVERS:
        with one_node(server) as port:
            known = commands(port)
            print(f"{version(server, port)}: {len(known)} commands")
            found = [*check_multi_key(port, known), *check_lists(known), *check_target(server, port, known)]
            found += check_slots(port, slotlint)
            disagreements += [f"{server}: {each}" for each in found]
    return disagreements


def version(server: str, port: int) -> str:
    """Valkey also installs a `redis-server`, which must not stand in for Redis."""
    with redis.Redis(HOST, port) as client:
        info: Any = client.info("server")
    name = info.get("server_name", "redis")
    found = f"{name} {info[f'{name}_version']}"
    if not found.startswith(VERSIONS[server]):
        raise RuntimeError(f"{server} on PATH is {found}, not {VERSIONS[server]}x")
    return found


def commands(port: int) -> dict[str, Command]:
    return {entry[0].decode().upper(): Command.parse(entry) for entry in ask(port, "COMMAND")}


def check_slots(port: int, slotlint: Path) -> Iterator[str]:
    if not slotlint.exists():
        yield f"no slots were compared, because {slotlint} is not built"
        return
    rng = random.Random(SEED)
    keys = [
        b"".join(rng.choice(PIECES if rng.random() < 0.7 else BYTES) for _ in range(rng.randint(1, 12)))
        for _ in range(KEY_COUNT)
    ]
    lines = b"".join(key + b"\n" for key in keys)
    output = subprocess.run([slotlint, "keyslot", "--format", "json"], input=lines, stdout=subprocess.PIPE, check=True)
    with redis.Redis(HOST, port) as client, client.pipeline(transaction=False) as pipeline:
        for key in keys:
            pipeline.execute_command("CLUSTER KEYSLOT", key)
        slots = pipeline.execute()
    for key, slot, answer in zip(keys, slots, json.loads(output.stdout)["keys"], strict=True):
        if answer["slot"] != slot:
            yield f"{key!r} is in slot {slot}, but slotlint says {answer['slot']}"
    print(f"  {len(keys)} slots compared with CLUSTER KEYSLOT")


def check_multi_key(port: int, known: dict[str, Command]) -> Iterator[str]:
    table: dict[str, str] = COMMANDS["multi-key"]
    for name, command in known.items():
        if command.is_multi_key and name not in table:
            yield f"{name} takes several keys, but is not in the table"
    # GETKEYS does not answer for channels, though they hash like keys.
    channels = {name for name, each in known.items() if any(b"not_key" in spec[b"flags"] for spec in each.specs)}
    compared = table.keys() & known.keys() - channels
    for name in sorted(compared):
        for words in _samples(table[name], known[name].arity):
            expected = [word for word in words if word.startswith("key")]
            try:
                actual = [key.decode() for key in ask(port, "COMMAND", "GETKEYS", name, *words)]
            except redis.ResponseError as error:
                actual = [str(error)]
            if sorted(actual) != sorted(expected):
                yield f"the keys of {name} {' '.join(words)} are {actual}, but the table has {expected}"
    print(f"  {len(compared)} multi-key commands compared with COMMAND GETKEYS")
    print(f"  not compared: {' '.join(sorted(table.keys() - compared))}")


def check_lists(known: dict[str, Command]) -> Iterator[str]:
    def listed(*lists: str) -> dict[str, Command]:
        return {name: known[name] for each in lists for name in COMMANDS[each].split() if name in known}

    for name, command in listed("reads", "writes").items():
        if command.only_key != 0:
            yield f"{name} does not have one key, first"
    for name, command in listed("after-subcommand").items():
        if {each.only_key for each in command.subcommands if each.specs} != {1}:
            yield f"{name} does not have one key, after a subcommand"
    for name, command in listed("keyless").items():
        if any(each.specs for each in (command, *command.subcommands)):
            yield f"{name} is listed as keyless, but has keys"
    for name, command in listed("reads", "read-only").items():
        if b"write" in command.flags:
            yield f"{name} is listed as a read, but writes"
    for name, command in listed("writes").items():
        if b"readonly" in command.flags:
            yield f"{name} is listed as a write, but only reads"
    print(f"  {len(listed('reads', 'writes', 'after-subcommand', 'keyless'))} other commands compared with COMMAND")


def check_target(server: str, port: int, known: dict[str, Command]) -> Iterator[str]:
    target = tomllib.loads((TABLES / "targets.toml").read_text())[server.replace("server", "cluster")]
    table: dict[str, str] = COMMANDS["multi-key"]
    names = sorted(name for name in table.keys() & known.keys() if (server, name) not in UNCHECKED)
    for name in names:
        words = [name, *list(_samples(table[name], known[name].arity))[-1]]
        # Slots are checked as a command is queued, so nothing runs or blocks. WATCH cannot be queued.
        error = _error(port, words) if name == "WATCH" else _error(port, ["MULTI"], words)
        if ("same slot" in error) == (name in target.get("allows", "").split()):
            yield f"{name} across slots gives {error or 'no error'}, against its target"
    # With database 0, a server that has the command at all has no reason to refuse it for being a cluster.
    for name, *words in (["MOVE", "key", "0"], ["SWAPDB", "0", "0"]):
        error = _error(port, [name, *words])
        if ("cluster mode" in error) != (name in target["refuses"].split()):
            yield f"{name} gives {error or 'no error'}, against its target"
    error = _error(port, ["SELECT", "1"])
    if ("out of range" in error) != (target.get("databases") == "optional") or not error:
        yield f"SELECT 1 gives {error or 'no error'}, against its target"
    print(f"  {len(names)} commands sent across slots and compared with the target")


def _error(port: int, *sequence: list[str]) -> str:
    """The first error that the commands get on one connection, if any."""
    try:
        with connect(port) as connection:
            for words in sequence:
                connection.send_command(*words)
                connection.read_response()
    except redis.ResponseError as error:
        return str(error)
    return ""


def _samples(positions: str, arity: int) -> Iterator[list[str]]:
    """Commands that use each part of `positions`. Keywords exclude each other, so each has its own sample."""
    keys = (f"key{number}" for number in count())
    fixed = " ".join(part for part in positions.split() if "=" not in part)
    if fixed:
        yield command_words(fixed, arity, keys)
    for part in positions.split():
        if part.startswith("all="):
            # MIGRATE takes a list of keys only when its single key is empty.
            yield ["" if word == FILLER else word for word in command_words(part, arity, keys)]
        elif "=" in part:
            yield command_words(f"{fixed} {part}", arity, keys)


def _pairs(flat: list[Any]) -> dict[bytes, Any]:
    return dict(zip(flat[::2], flat[1::2]))
