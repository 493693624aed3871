"""Runs the example's two services on a real cluster, before and after the patch of `slotlint plan`.

Then migrates stored keys with the recipe in docs/plan.md.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import redis
from cluster import HOST, ask, cluster
from maven import classpath
from program_runs import JEDIS

CHECKOUT = Path(__file__).resolve().parents[2]
SHOP = CHECKOUT / "examples" / "shop"
USERS = range(1, 7)
FIELDS = ("order", "points", "profile", "visits")
# A cluster client sees the fault itself, and says so in its own words.
REFUSAL = re.compile(r"CROSSSLOT|same key slot|multiple hash slots")
RUN_SECONDS = 120


def run(slotlint: Path) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="slotlint-plan-") as scratch, cluster("redis-server") as ports:
        shop = Shop(Path(shutil.copytree(SHOP, Path(scratch, "shop"))), slotlint, ports)
        disagreements = list(shop.before())
        shop.patch()
        return [*disagreements, *shop.after(), *shop.migrate()]


class Shop:
    """A copy of the example, and the cluster that it uses."""

    def __init__(self, folder: Path, slotlint: Path, ports: list[int]) -> None:
        self.folder, self.slotlint, self.ports = folder, slotlint, ports
        self.services = {
            "Python": [sys.executable, "-B", "python/shop.py"],
            "Java": ["java", "--class-path", classpath(JEDIS), "java/Loyalty.java"],
        }
        self.call("git", "init", "--quiet").check_returncode()

    def before(self) -> Iterator[str]:
        if self.call(self.slotlint, "check").returncode != 1:
            yield "before the patch, `slotlint check` does not fail"
        for service in self.services:
            done = self.serve(service, USERS[0])
            if done.returncode == 0 or not REFUSAL.search(done.stderr):
                yield f"before the patch, the {service} service is not refused for its slots: {done.stderr}"

    def patch(self) -> None:
        diff = self.call(self.slotlint, "plan", "--diff")
        diff.check_returncode()
        subprocess.run(["git", "apply"], input=diff.stdout, cwd=self.folder, encoding="utf-8", check=True)

    def after(self) -> Iterator[str]:
        checked = self.call(self.slotlint, "check", "--fail-on", "warning")
        if checked.returncode != 0:
            yield f"after the patch, `slotlint check` is not clean: {checked.stdout}{checked.stderr}"
        if again := self.call(self.slotlint, "plan", "--diff").stdout:
            yield f"after the patch, there is another: {again}"
        for user in USERS:
            # Python's scan finds the renamed keys, and Java reads what Python wrote.
            for service, wanted in (("Python", f"user:{{{user}}}:order"), ("Java", "[a name, 10]")):
                done = self.serve(service, user)
                if done.returncode != 0 or wanted not in done.stdout:
                    yield f"after the patch, the {service} service does not print {wanted}: {done.stdout}{done.stderr}"
        yield from self.spread()

    def spread(self) -> Iterator[str]:
        nodes = {key.decode(): port for port in self.ports for key in ask(port, "KEYS", "user:*")}
        keys = [[f"user:{{{user}}}:{field}" for field in FIELDS] for user in USERS]
        if set(nodes) != {key for own in keys for key in own}:
            yield f"the stored keys are {sorted(nodes)}"
        slots = [{ask(self.ports[0], "CLUSTER", "KEYSLOT", key) for key in own} for own in keys]
        if any(len(own) != 1 for own in slots) or len(set().union(*slots)) != len(USERS):
            yield f"the users do not have one slot each: {slots}"
        if set(nodes.values()) != set(self.ports):
            yield "some node holds no user"
        print(f"{len(USERS)} users, {len(nodes)} keys, {len(set().union(*slots))} slots")

    def migrate(self) -> Iterator[str]:
        manual = (CHECKOUT / "docs" / "plan.md").read_text(encoding="utf-8")
        (recipe,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
        with redis.RedisCluster(HOST, self.ports[0]) as client:
            client.sadd("user:90:cart", "sku-9")
            client.set("user:90:profile", "old name", ex=1000)
            client.set("user:90:points", 5)
            client.set("user:90:other", "not renamed")
            for _ in range(2):
                self.call(sys.executable, "-c", recipe, HOST, str(self.ports[0])).check_returncode()
            found = (
                sorted(client.scan_iter("user:*90*")),
                client.smembers("user:{90}:cart"),
                client.ttl("user:{90}:cart"),
                client.ttl("user:{90}:profile") in range(800, 1001),
            )
        names = [b"user:90:other", b"user:{90}:cart", b"user:{90}:points", b"user:{90}:profile"]
        if found != (names, {b"sku-9"}, -1, True):
            yield f"the recipe leaves these keys, cart, cart's expiry and whether the profile expires: {found}"
        if "[old name, 5]" not in (printed := self.serve("Java", 90).stdout):
            yield f"after the recipe, the Java service prints {printed}"

    def serve(self, service: str, user: int) -> "subprocess.CompletedProcess[str]":
        return self.call(*self.services[service], HOST, str(self.ports[0]), str(user))

    def call(self, *command: str | Path) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, encoding="utf-8", timeout=RUN_SECONDS, check=False
        )
