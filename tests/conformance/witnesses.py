"""Replays the witness of every finding in the fixtures on real clusters."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import redis
from cluster import SERVERS, ask, cluster

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
NEED_A_WITNESS = ("cross-slot", "cross-slot-transaction")


def run(slotlint: Path) -> list[str]:
    projects = sorted(FIXTURES.glob("*/*"))
    disagreements, witnesses = [], []
    for project in projects:
        name = project.relative_to(FIXTURES.parent)
        done = check(slotlint, project)
        if done.returncode not in (0, 1):
            disagreements.append(f"{name}: slotlint exited with {done.returncode}: {done.stderr.strip()}")
            continue
        for finding in json.loads(done.stdout)["findings"]:
            place = f"{(name if project.is_dir() else name.parent) / finding['path']}:{finding['start']['line']}"
            if finding.get("witness"):
                witnesses.append((place, finding["witness"]))
            elif finding["rule"] in NEED_A_WITNESS and finding["severity"] == "error":
                disagreements.append(f"{place}: this {finding['rule']} error has no witness")
    if not witnesses:
        return [*disagreements, f"no witnesses in {len(projects)} fixtures"]
    for server in SERVERS:
        with cluster(server) as ports:
            for place, witness in witnesses:
                disagreements += [f"{place}: {server}: {each}" for each in replay(ports[0], witness)]
        print(f"{server}: {len(witnesses)} witnesses from {len(projects)} fixtures replayed")
    return disagreements


def check(slotlint: Path, project: Path) -> "subprocess.CompletedProcess[str]":
    command = [str(slotlint), "check", "--root", ".", "--format", "json", "."]
    with tempfile.TemporaryDirectory(prefix="slotlint-fixture-") as alone:
        # Where it lies, a single file would be read as part of this repository, along with the other fixtures.
        if project.is_file():
            shutil.copy(project, alone)
        root = project if project.is_dir() else alone
        return subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", check=False)


def replay(port: int, witness: list[dict[str, Any]]) -> Iterator[str]:
    for each in witness:
        slot = ask(port, "CLUSTER", "KEYSLOT", each["key"])
        if slot != each["slot"]:
            yield f"{each['key']!r} is in slot {slot}, but the witness says {each['slot']}"
    keys = [each["key"] for each in witness]
    try:
        ask(port, "MGET", *keys)
    except redis.exceptions.ClusterCrossSlotError:
        return
    except redis.exceptions.MovedError:
        pass  # The keys share a slot, which another node owns.
    yield f"{keys} are not refused with CROSSSLOT"
