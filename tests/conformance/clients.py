"""The client tables against the real clients.

Each multi-key row is called with its keys in one slot, and then with each key in turn in another slot.
Set UPDATE_NOT_RUN=1 to rewrite not-run.txt.
"""

import difflib
import hashlib
import os
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import count, product
from pathlib import Path
from typing import Any

import java_clients
import python_clients
import redis
from cluster import HOST, SERVERS, ask, cluster, one_node
from driver import Call, Chain, Driver, Reply, Subject
from rows import COMMANDS, FILLER, Language, Mismatch, Parameter, Row, command_words, place_keys, select
from server import UNCHECKED, commands, version

NOT_RUN = Path(__file__).with_name("not-run.txt")
HEADER = """\
# The multi-key and scan rows, and the clients, that clients.py runs on neither server, and the calls whose real outcome
# the tables do not have. Rows about one key or about databases, and SORT's patterns, are not run either.
# Written by `UPDATE_NOT_RUN=1 python tests/conformance/run.py clients`.
"""
FIGURES = ("rows", "outcomes", "calls", "overloads skipped")
NO_METHOD = "no pinned client has the method"
BAD_ARGUMENTS = "it fails with the arguments made up for it"

# NEAR is another slot of HOME's node, and FAR is on another node.
HOME, NEAR, FAR = "{b}", "{f}", "{a}"
SCRIPT = "return 1"
LIBRARY = f"#!lua name=conformance\nredis.register_function{{function_name='{FILLER}', flags={{'no-writes'}}, "
LIBRARY += "callback=function() return 1 end}"

# How to give a key the type that a command needs, so that nothing blocks and emulations have work to do.
SEEDS = {
    r"B?[LR](M?POP|MOVE).*|SORT": ["RPUSH KEY 1 2"],
    r"S(DIFF|INTER|UNION|MOVE).*": ["SADD KEY 1 KEY"],
    r"B?Z.*": ["ZADD KEY 1 1 2 2"],
    r"GEO.*": ["GEOADD KEY 1 1 1"],
    r"PF.*": ["PFADD KEY 1"],
    r"X.*": ["XADD KEY 2-0 1 1", f"XGROUP CREATE KEY {FILLER} 0"],
    r".*": ["SET KEY 1"],
}
ACROSS_SLOTS = re.compile(
    r"(?i)cross(ed)?[ -]?slot|same (key |hash ?)?slot|(multiple( hash)?|different) slots|slot doesn't match"
)
REFUSED = re.compile(
    r"blocked|not (currently )?supported|[nN]ot ?[iI]mplemented|deprecated in cluster|UnsupportedOp|cluster disabled"
    r"|Pipeline.eval\(\) takes 1"
)
PATTERN_SHAPES = ("any", "text", "pattern")


class NotRun(Exception):
    """The call could not be made, so it says nothing about the table."""


def run(slotlint: Path) -> list[str]:
    checks = {
        module: Check(Language(name), module.SUBJECTS, module.KNOWN)
        for name, module in (("python", python_clients), ("java", java_clients))
    }
    for server in SERVERS:
        with cluster(server) as ports, one_node(server) as port, ExitStack() as stack:
            servers = Servers(server, ports, port, stack)
            for module, check in checks.items():
                with module.start(ports[0], port) as driver:
                    check.run(driver, servers)
    not_run = "\n".join(line for check in checks.values() for line in check.not_run_lines())
    return [each for check in checks.values() for each in check.disagreements] + compare_not_run(f"{HEADER}{not_run}\n")


def compare_not_run(text: str) -> list[str]:
    if os.environ.get("UPDATE_NOT_RUN"):
        NOT_RUN.write_text(text)
    changes = list(difflib.unified_diff(NOT_RUN.read_text().splitlines(), text.splitlines(), n=0, lineterm=""))
    return ["\n".join([f"{NOT_RUN.name} is out of date; set UPDATE_NOT_RUN=1 to accept:", *changes])] if changes else []


class Servers:
    """The cluster for cluster clients and the single node for the others."""

    def __init__(self, name: str, ports: list[int], port: int, stack: ExitStack) -> None:
        print(version(name, port))
        self.name = name
        self.ports = ports
        self.commands = {key: each for key, each in commands(port).items() if (name, key) not in UNCHECKED}
        self.cluster = stack.enter_context(redis.RedisCluster(HOST, ports[0]))
        self.node = stack.enter_context(redis.Redis(HOST, port))
        for each in (*ports, port):
            ask(each, "SCRIPT", "LOAD", SCRIPT)
            ask(each, "FUNCTION", "LOAD", LIBRARY)

    def seed(self, kind: str, command: str, keys: list[str]) -> None:
        client: Any = self.cluster if kind == "cluster" else self.node
        seeds = next(seeds for pattern, seeds in SEEDS.items() if re.fullmatch(pattern, command))
        # Some emulations of RENAME refuse a destination that exists.
        for key in keys[:1] if command.startswith("RENAME") else keys:
            for seed in seeds:
                client.execute_command(*seed.replace("KEY", key).split())

    def scan(self, call: Callable[[], Reply]) -> tuple[Reply, int]:
        """Makes a call, and counts the nodes that it scanned."""
        for port in self.ports:
            ask(port, "FLUSHALL")
            ask(port, "CONFIG", "RESETSTAT")
        reply = call()
        statistics = [ask(port, "INFO", "commandstats") for port in self.ports]
        return reply, sum(bool(re.search(rb"cmdstat_(scan|keys):", each)) for each in statistics)


class Check:
    """The comparison of one language's tables with its clients."""

    driver: Driver
    servers: Servers

    def __init__(self, language: Language, subjects: Sequence[Subject], known: dict[str, str]) -> None:
        self.language = language
        self.subjects = subjects
        self.known = known
        self.disagreements: list[str] = []
        self.excused: dict[str, set[str]] = defaultdict(set)
        # By API and row, then by subject: why it was not run, or nothing if it was.
        self.reasons: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        self.serial = count()
        self.tally: Counter[str] = Counter()

    def run(self, driver: Driver, servers: Servers) -> None:
        self.driver, self.servers = driver, servers
        for subject in self.subjects:
            self.tally.clear()
            self.subject(subject)
            figures = ", ".join(f"{number} {what}" for what in FIGURES if (number := self.tally[what]))
            print(f"  {self.language.name} {subject.name}: {figures}", flush=True)

    def not_run_lines(self) -> Iterator[str]:
        lists: dict[str, set[str]] = defaultdict(set)
        for api in self.language.apis:
            for row in self.tested_rows(api):
                reasons = self.reasons[api, row.name]
                # Clients that share an API need not all have each of its methods.
                present = {name: reason for name, reason in reasons.items() if reason != NO_METHOD}
                if not present:
                    lists[f"{api}: {NO_METHOD if reasons else 'no client is driven through it'}"].add(row.name)
                for name, reason in present.items():
                    if reason:
                        lists[f"{api}{'' if all(present.values()) else f' on {name}'}: {reason}"].add(row.name)
        for name, client in self.language.clients.items():
            if all(subject.client != name for subject in self.subjects):
                lists["clients: not driven"].add(name)
            elif "before" in client:
                lists["clients: `before` describes versions that are not pinned"].add(name)
        differences = [(f"differs from the table: {reason}", self.excused[reason]) for reason in self.known.values()]
        for title, names in [*sorted(lists.items()), *differences]:
            yield "\n" + textwrap.fill(f"{self.language.name} {title}", 120)
            yield textwrap.indent(textwrap.fill(" ".join(sorted(names)), 116, break_on_hyphens=False), "    ")

    def tested_rows(self, api: str) -> list[Row]:
        rows = (row for row in self.language.rows(api) if row.fields.get("does") != "carry")
        return [row for row in rows if row.is_multi_key or row.is_scan]

    def subject(self, subject: Subject) -> None:
        for api, factories in self.routes(subject).items():
            for row in self.tested_rows(api):
                # A standalone client has only one node to scan.
                if row.is_scan and self.client(subject).get("kind") != "cluster":
                    continue
                watches = "watch" in (row.fields.get("does"), row.method)
                reason = self.row(subject, subject.watches_in if watches else "direct", factories, row)
                self.note(row, subject.name, reason)
                self.tally["rows"] += not reason
                queues = row.is_multi_key and "does" not in row.fields
                if not reason and queues and "pipeline" in subject.groups.split():
                    self.note(row, f"{subject.name} in a pipeline", self.row(subject, "pipeline", factories, row))
        for group in subject.groups.split():
            self.group(subject, group)

    def note(self, row: Row, who: str, reason: str) -> None:
        """One server that runs a row is enough."""
        reasons = self.reasons[row.api, row.name]
        reasons[who] = min(reason, reasons.get(who, reason))

    def routes(self, subject: Subject) -> dict[str, list[Row | None]]:
        """The subject's API and those that its methods return, each with the rows of those methods."""
        routes: dict[str, list[Row | None]] = defaultdict(list, {subject.api: [None]})
        for row in self.language.rows(subject.api):
            api = row.fields.get("returns")
            if api in self.language.apis and not row.fields.keys() & {"callback", "clients"}:
                routes[api].append(row)
        return {api: factories for api, factories in routes.items() if api not in subject.skips.split()}

    def row(self, subject: Subject, group: str, factories: list[Row | None], row: Row) -> str:
        """Compares every overload that the row describes. Returns the reason if none could be called."""
        if not row.is_raw and row.command not in self.servers.commands:
            return "the servers lack the command"
        if row.command == "MIGRATE":
            return "it would make the server connect to another"
        reasons = []
        for factory, call, parameters in self.overloads(subject, group, factories, row):
            where = f"{subject.name}, {group}: {row.api} {call.method}({call.overload})"
            try:
                if row.is_scan:
                    self.scan(where, subject, row, [*_path(factory, iter([HOME])), call], parameters)
                else:
                    for case, build in self.cases(row, factory, call, parameters):
                        outcome = self.outcome(subject, group, case.command, build)
                        expected = self.expected(subject, group, case)
                        self.compare(f"{where} as {case.command}", row.name, outcome, expected)
                reasons.append("")
            except Mismatch as mismatch:
                self.disagreements.append(f"{where}: {mismatch}")
                reasons.append("")
            except NotRun as reason:
                reasons.append(reason.args[0])
                self.tally["overloads skipped"] += reason.args[0] == BAD_ARGUMENTS
        return min(reasons, default=NO_METHOD)

    def overloads(
        self, subject: Subject, group: str, factories: list[Row | None], row: Row
    ) -> Iterator[tuple[Row | None, Call, list[Parameter]]]:
        """The row's overloads, each on the first of the factories' results that has it."""
        methods = [row.method + suffix for suffix in ["", *self.language.apis[row.api].get("suffixes", "").split()]]
        seen = set()
        for factory, method in product(factories, methods):
            path = _path(factory, iter([HOME]))
            for overload, parameters in self.driver.overloads(subject, group, path, method).items():
                if (method, overload) not in seen and self.language.row_for(row, parameters) == row:
                    seen.add((method, overload))
                    yield factory, Call(method, overload=overload), parameters

    def cases(
        self, row: Row, factory: Row | None, call: Call, parameters: list[Parameter]
    ) -> Iterator[tuple[Row, Callable[[Iterator[str]], list[Chain]]]]:
        """Ways to make the call from a supply of keys, each with the row that says what to expect."""

        def with_keys(selectors: list[str], keys: Iterator[str]) -> list[Chain]:
            path = _path(factory, keys)
            arguments = place_keys(selectors, parameters, keys)
            for position in select(row.fields.get("script", "-"), parameters):
                by_digest = "sha" in row.method.lower()
                arguments[position] = hashlib.sha1(SCRIPT.encode()).hexdigest() if by_digest else SCRIPT
            for position in select(row.fields.get("get", "-"), parameters):
                # The filler would be the name of a key in another slot.
                if parameters[position].shape == "list":
                    arguments[position] = ["#"]
            return [[*path, replace(call, arguments=arguments)]]

        def with_words(command: str, keys: Iterator[str]) -> list[Chain]:
            # STORE and STOREDIST exclude each other.
            positions = COMMANDS["multi-key"][command].removesuffix(" after=STOREDIST")
            words = command_words(positions, self.servers.commands[command].arity, keys)
            return [[replace(call, arguments=_place_words(row, parameters, [command, *words]))]]

        if "words" not in row.fields:
            for selectors in _alternatives(row.fields["keys"].split(), parameters):
                yield row, partial(with_keys, selectors)
        elif row.is_raw:
            for command in ("DEL", "EXISTS", "MGET", "MSET", "MSETNX", "SUNION", "TOUCH", "UNLINK"):
                yield replace(row, fields={**row.fields, "command": command}), partial(with_words, command)
        else:
            yield row, partial(with_words, row.command)

    def outcome(self, subject: Subject, group: str, command: str, build: Callable[[Iterator[str]], list[Chain]]) -> str:
        """`fails`, `splits` or `blocked`, or else a description of what no table can say."""

        def attempt(moved: int | None, tag: str) -> tuple[str, int]:
            keys: list[str] = []

            def supply() -> Iterator[str]:
                for index in count():
                    keys.append(f"{tag if index == moved else HOME}{self.language.name}{next(self.serial)}")
                    yield keys[-1]

            chains = build(supply())
            self.servers.seed(self.client(subject).get("kind", "standalone"), command, keys)
            self.tally["calls"] += 1
            return self.driver.attempt(subject, group, chains).error, len(keys)

        error, key_count = attempt(None, HOME)
        if ACROSS_SLOTS.search(error):
            return f"fails in one slot ({error})"
        if key_count < 2:
            raise NotRun("no overload has two keys")
        if REFUSED.search(error):
            return "blocked"
        errors = [attempt(index, NEAR)[0] for index in range(key_count)]
        # An error in one slot, such as one of syntax, does not matter if the check of slots comes before it.
        if error and not any(map(ACROSS_SLOTS.search, errors)):
            raise NotRun(BAD_ARGUMENTS, error)
        if all(map(ACROSS_SLOTS.search, errors)):
            return "fails"
        if any(errors):
            return f"fails otherwise (with each key moved in turn: {errors})"
        error = attempt(key_count - 1, FAR)[0]
        return f"fails only across nodes ({error})" if error else "splits"

    def expected(self, subject: Subject, group: str, row: Row) -> str:
        def has(key: str, command: str = row.command) -> bool:
            return command in self.client(subject).get(key, "").split()

        if self.client(subject).get("kind") != "cluster":
            return "fails"
        if row.is_raw:
            splits = has("splits" if group == "direct" else "pipeline-splits")
            return "splits" if splits and has("splits-raw") else "fails"
        if "transaction" in (group, row.fields.get("does")) and has("blocks", "MULTI"):
            return "blocked"
        if group == "pipeline" and has("blocks", "PIPELINE"):
            return "blocked"
        # The row's own word overrides every list of commands.
        if row.fields.get("splits"):
            return "splits"
        if has("blocks"):
            return "blocked"
        if group != "pipeline":
            return "splits" if row.fields.get("splits", has("splits")) else "fails"
        if has("pipeline-blocks") or has("pipeline-one-key"):
            return "blocked"
        return "splits" if has("pipeline-splits") and row.fields.get("splits", True) else "fails"

    def group(self, subject: Subject, group: str) -> None:
        """Two writes of one key each, in a pipeline or a transaction."""
        client = self.client(subject)
        plain = group == "pipeline" or (group == "default-pipeline" and not client.get("atomic-pipeline"))
        blocked = ("PIPELINE" if plain else "MULTI") in client.get("blocks", "").split()
        expected = "blocked" if blocked else "splits" if plain else "fails"
        if group == "batch":
            expected = "fails only across nodes"
        try:
            outcome = self.outcome(subject, group, "SET", lambda keys: [subject.write(next(keys)) for _ in range(2)])
        except NotRun as reason:
            outcome = f"cannot be run {reason.args}"
        self.compare(f"{subject.name}, {group}: two writes", group, outcome, expected)

    def scan(self, where: str, subject: Subject, row: Row, chain: Chain, parameters: list[Parameter]) -> None:
        client = self.client(subject)
        selected = select(row.fields.get("pattern", "-"), parameters)
        positions = [each for each in selected if parameters[each].shape in PATTERN_SHAPES]
        if not positions and "words" not in row.fields:
            raise NotRun("no overload has a pattern")

        def attempt(pattern: str) -> Reply:
            arguments: list[Any] = [pattern if index in positions else None for index in range(len(parameters))]
            if "words" in row.fields:
                arguments = _place_words(row, parameters, ["SCAN", "0", "MATCH", pattern])
            self.tally["calls"] += 1
            return self.driver.attempt(subject, "direct", [[*chain[:-1], replace(chain[-1], arguments=arguments)]])

        reply, nodes = self.servers.scan(partial(attempt, "key*"))
        listed = [key for key in ("blocks", "needs-tag", "one-node") if row.command in client.get(key, "").split()]
        expected = listed[0] if listed and not row.fields.get("splits") else "all nodes"
        if not reply.error:
            page = reply.page or row.fields.get("returns") == "page"
            outcome = "all nodes" if page or nodes == len(self.servers.ports) else f"{nodes} nodes"
            outcome = "one-node" if outcome == "1 nodes" else outcome
        elif not attempt(f"{HOME}*").error:
            outcome = "needs-tag"
        elif REFUSED.search(reply.error):
            outcome = "blocks"
        else:
            raise NotRun(BAD_ARGUMENTS, reply.error)
        self.compare(where, row.name, outcome, expected)

    def client(self, subject: Subject) -> dict[str, Any]:
        return dict(self.language.clients[subject.client])

    def compare(self, where: str, name: str, outcome: str, expected: str) -> None:
        """An outcome may end with details in parentheses."""
        self.tally["outcomes"] += 1
        if outcome.partition(" (")[0] == expected:
            return
        reason = next((why for pattern, why in self.known.items() if re.match(pattern, f"{where}: {outcome}")), None)
        if reason:
            self.excused[reason].add(name)
        else:
            self.disagreements.append(f"{self.servers.name}: {where}: {outcome}, but the table says {expected}")


def _place_words(row: Row, parameters: list[Parameter], words: list[str]) -> list[Any]:
    """A value for each parameter. Those before the words take a key by which to choose the node."""
    *name, selector = row.fields["words"].split()
    words = words[len(name) :]
    positions = select(selector, parameters)
    if not positions or row.fields.get("does") == "batch":
        raise NotRun("its words cannot be given")
    return [*[HOME] * positions[0], *([words[0], words[1:]] if len(positions) == 2 else [words])]


def _path(factory: Row | None, keys: Iterator[str]) -> list[Call]:
    """The call that gives an object of the API under test."""
    if factory is None:
        return []
    arguments = [next(keys)] if "keys" in factory.fields else [SCRIPT] if "script" in factory.fields else []
    return [Call(factory.method, arguments)]


def _alternatives(selectors: list[str], parameters: list[Parameter]) -> list[list[str]]:
    """Optional keys, such as STORE and STOREDIST, exclude each other, so each is tried alone."""
    optional = [each for each in selectors if any(parameters[index].optional for index in select(each, parameters))]
    return [[each for each in selectors if each == one or each not in optional] for one in optional] or [selectors]
