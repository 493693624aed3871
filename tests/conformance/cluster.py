"""Throwaway servers in cluster mode, on free loopback ports."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import redis

HOST = "127.0.0.1"
SERVERS = ("redis-server", "valkey-server")
SLOTS = 16384
START_SECONDS = 30


@contextmanager
def cluster(server: str) -> Iterator[list[int]]:
    """Three primaries that own equal ranges of slots, in the order of the ports yielded."""
    with _primaries(server, 3) as ports:
        yield ports


@contextmanager
def one_node(server: str) -> Iterator[int]:
    """One node that owns every slot: it checks slots like a cluster, but never redirects a standalone client."""
    with _primaries(server, 1) as ports:
        yield ports[0]


def ask(port: int, *words: str | bytes | int) -> Any:
    """One node's answer to one command, as the protocol gives it."""
    with connect(port) as connection:
        connection.send_command(*words)
        return connection.read_response()


@contextmanager
def connect(port: int) -> Iterator[Any]:
    """A bare connection to one node."""
    kind: Any = redis.Connection
    connection = kind(host=HOST, port=port, protocol=2)
    try:
        yield connection
    finally:
        connection.disconnect()


@contextmanager
def _primaries(server: str, count: int) -> Iterator[list[int]]:
    program = shutil.which(server)
    if program is None:
        raise FileNotFoundError(f"{server} is not on PATH")
    free = _free_ports(2 * count)
    ports, bus_ports = free[:count], free[count:]
    with ExitStack() as stack:
        for index, (port, bus_port) in enumerate(zip(ports, bus_ports)):
            stack.enter_context(_node(program, port, bus_port))
            ask(port, "CLUSTER", "ADDSLOTSRANGE", SLOTS * index // count, SLOTS * (index + 1) // count - 1)
            ask(port, "CLUSTER", "SET-CONFIG-EPOCH", index + 1)
            for other in range(index):
                ask(port, "CLUSTER", "MEET", HOST, ports[other], bus_ports[other])
        _wait(lambda: all(b"cluster_state:ok" in ask(port, "CLUSTER", "INFO") for port in ports), "form a cluster")
        yield ports


@contextmanager
def _node(program: str, port: int, bus_port: int) -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="slotlint-node-") as directory:
        settings = {
            "bind": HOST,
            "port": str(port),
            "cluster-enabled": "yes",
            "cluster-port": str(bus_port),
            "cluster-announce-ip": HOST,
            "dir": directory,
            "save": "",
        }
        options = [word for name, value in settings.items() for word in (f"--{name}", value)]
        process = subprocess.Popen([program, *options], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        try:
            _wait(partial(_listens, port), f"listen on port {port}")
            yield
        finally:
            process.kill()
            process.wait()


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _wait(condition: Callable[[], bool], goal: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the server did not {goal} in {START_SECONDS} s")
        time.sleep(0.05)
