"""Drives the Java clients through java/Driver.java, in one JVM."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cluster import HOST
from driver import Call, Chain, Reply, Subject
from maven import classpath
from rows import FILLER, Parameter

# Vert.x comes first because it needs the newest Netty.
ARTIFACTS = (
    "io.vertx:vertx-redis-client:5.2.3",
    "io.lettuce:lettuce-core:7.9.0.RELEASE",
    "io.valkey:valkey-glide:2.3.1",
    "org.redisson:redisson:4.8.0",
    "org.redisson:redisson-spring-data-41:4.8.0",
    "org.springframework.data:spring-data-redis:4.2.0",
    "redis.clients:jedis:8.0.2",
)
JVM_OPTIONS = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dslf4j.internal.verbosity=ERROR")


def _spring_write(key: str) -> Chain:
    return [Call("opsForValue"), Call("set", [key, FILLER])]


def _redisson_write(key: str) -> Chain:
    return [Call("getBucket", [key]), Call("setAsync", [FILLER])]


def _vertx_write(key: str) -> Chain:
    return [Call("setnx", [key, FILLER])]


GROUPS = "pipeline transaction"
SPRING = ("spring-standalone", "spring-on-lettuce", "spring-on-jedis", "spring-on-redisson")
SUBJECTS = [
    Subject("Jedis", "jedis", GROUPS),
    Subject("Jedis", "jedis", GROUPS, variant="RedisClient"),
    Subject("JedisCluster", "jedis", GROUPS),
    Subject("jedis.RedisClusterClient", "jedis", GROUPS),
    Subject("lettuce", "lettuce", "transaction"),
    Subject("lettuce-node", "lettuce"),
    *(Subject("lettuce-cluster", "lettuce", variant=variant) for variant in ("", "async", "reactive")),
    *(Subject(client, "spring-template", GROUPS, _spring_write, skips="spring-connection") for client in SPRING),
    *(Subject(client, "spring-connection", variant="connection") for client in SPRING),
    Subject("spring-reactive", "spring-template", skips="spring-connection"),
    Subject("redisson-single-server", "redisson", f"{GROUPS} IN_MEMORY_ATOMIC", _redisson_write),
    Subject("redisson", "redisson", f"{GROUPS} IN_MEMORY_ATOMIC REDIS_WRITE_ATOMIC", _redisson_write),
    Subject("vertx", "vertx", "transaction", _vertx_write, watches_in="connection"),
    Subject("vertx-cluster", "vertx", "batch transaction", _vertx_write, watches_in="connection"),
    Subject("vertx-cluster-with-transactions", "vertx", "transaction", _vertx_write, watches_in="connection"),
    Subject("vertx-cluster", "vertx", variant="Redis"),
    Subject("GlideClient", "glide", GROUPS),
    Subject("GlideClusterClient", "glide", GROUPS),
]
# Patterns for the calls and outcomes that differ from the tables, and why the tables stay as they are.
KNOWN = {
    r"(JedisCluster|jedis\.RedisClusterClient), pipeline: jedis sendCommand.*: blocked": (
        "a Jedis 8 cluster pipeline refuses a raw DEL, EXISTS, MGET, MSET, TOUCH or UNLINK even in one slot"
    ),
    r"lettuce-cluster reactive, .* mget\(ValueStreamingChannel, Iterable\) as MGET: fails": (
        "Lettuce's reactive mget does not split in the one overload that takes a channel and an Iterable"
    ),
    r"spring-on-lettuce, pipeline: .* as (RENAME|RENAMENX|BRPOPLPUSH): splits": (
        "in a pipeline these emulations of Spring's raise nothing, but leave their work undone"
    ),
    r"spring-on-lettuce, pipeline: .* as (SDIFF|S\w+STORE|SMOVE|SORT|RPOPLPUSH): fails otherwise .*null": (
        "in a pipeline these emulations of Spring's throw on a null reply; a stored union or intersection does so"
        " only when its sources share a slot"
    ),
    r"spring-\S+, \w+: spring-bound-set move.*: fails in one slot": (
        "Spring's BoundSetOperations.move sends its member as the destination, so it fails even in one slot"
    ),
    r"vertx-cluster-with-transactions, .* watch.*: fails otherwise .*NullPointer": (
        "Vert.x fails a WATCH across slots with a NullPointerException"
    ),
}


@contextmanager
def start(cluster_port: int, node_port: int) -> Iterator["JavaDriver"]:
    jars = classpath(*ARTIFACTS)
    sources = sorted(Path(__file__).with_name("java").glob("*.java"))
    with tempfile.TemporaryDirectory(prefix="slotlint-driver-") as classes:
        subprocess.run(["javac", "-proc:none", "-XDsuppressNotes", "-cp", jars, "-d", classes, *sources], check=True)
        java = ["java", *JVM_OPTIONS, "-cp", f"{classes}{os.pathsep}{jars}"]
        command = [*java, "Driver", HOST, str(cluster_port), str(node_port)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield JavaDriver(process)
            finally:
                process.kill()


class JavaDriver:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdin and process.stdout
        self.requests = process.stdin
        self.replies = process.stdout

    def overloads(self, subject: Subject, group: str, path: Chain, method: str) -> dict[str, list[Parameter]]:
        overloads = self.ask(subject, group, [path], describe=method)["overloads"]
        return {name: [Parameter(**each) for each in parameters] for name, parameters in overloads.items()}

    def attempt(self, subject: Subject, group: str, chains: Sequence[Chain]) -> Reply:
        reply = self.ask(subject, group, chains)
        return Reply(reply["error"], reply["page"])

    def ask(self, subject: Subject, group: str, chains: Sequence[Chain], describe: str | None = None) -> Any:
        calls = [[asdict(call) for call in chain] for chain in chains]
        request = {"subject": subject.name, "group": group, "chains": calls, "describe": describe}
        print(json.dumps(request), file=self.requests, flush=True)
        reply = self.replies.readline()
        if not reply:
            raise ChildProcessError(f"the Java driver ended at {request}")
        return json.loads(reply)
