"""Measure a release build of slotlint: time and peak memory beside ast-grep and ruff, start-up, and scaling.

Needs Linux or macOS, pip, mvn, and `pip install ast-grep-cli ruff`. Commands run in turns with no cache of their own,
after one round that warms the file system's. A time is the median of the runs, and a peak is the highest.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from pins import Failure, unpacked

PARTS = ("python", "java", "start-up", "scaling")
PACKAGES = {
    "python": (
        "pypi:celery==5.7.0",
        "pypi:django==6.1.4",
        "pypi:kombu==5.7.0",
        "pypi:litellm==1.114.2",
        "pypi:redis==8.2.1",
        "pypi:rq==3.1.0",
    ),
    "java": ("maven:org.redisson:redisson:3.52.0",),
}
RULES = Path(__file__).resolve().with_name("benchmark-rules.yml")
MAXRSS_PER_MEGABYTE = 1 << 20 if sys.platform == "darwin" else 1 << 10
SMALL_PROJECT_MODULES = 5
SCALING_MODULES = 500
SCALING_FINDINGS = 1000


class Job(NamedTuple):
    command: list[str]
    folder: Path


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"

    def over(self, other: "Cost") -> str:
        return f"{self.seconds / other.seconds:.2f}x the time, {self.megabytes / other.megabytes:.2f}x the memory"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, metavar="BINARY")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each command (default: 5)")
    parser.add_argument("--part", action="append", choices=PARTS, help="measure only this; may be repeated")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    slotlint = [str(options.binary.resolve()), "check", "--root", ".", "--format", "json"]
    try:
        for part in options.part or PARTS:
            with tempfile.TemporaryDirectory(prefix="slotlint-benchmark-") as scratch:
                if part == "start-up":
                    start_up(slotlint, Path(scratch), options.runs)
                elif part == "scaling":
                    scaling(slotlint, Path(scratch), options.runs)
                else:
                    beside_peers(part, slotlint, Path(scratch), options.runs)
    except (Failure, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


def beside_peers(language: str, slotlint: list[str], folder: Path, runs: int) -> None:
    peers = {"ast-grep": [program("ast-grep"), "scan", "--rule", str(RULES), "--json=stream"]}
    if language == "python":
        # The rules are named because ruff's default set changes between releases.
        peers["ruff"] = [program("ruff"), "check", "--isolated", "--no-cache", "--select", "E4,E7,E9,F"]
    for pin in PACKAGES[language]:
        shutil.copytree(unpacked(pin), folder, dirs_exist_ok=True)
    lengths = [file.read_bytes().count(b"\n") for file in folder.rglob("*.py" if language == "python" else "*.java")]
    print(f"{language}: {len(lengths):,} files, {sum(lengths):,} lines", flush=True)

    costs = measure({name: Job(command, folder) for name, command in ({"slotlint": slotlint} | peers).items()}, runs)
    print(f"  slotlint: {costs['slotlint']}")
    for name, command in peers.items():
        version = subprocess.check_output([command[0], "--version"], text=True).strip()
        print(f"  {version}: {costs[name]}; slotlint takes {costs['slotlint'].over(costs[name])}")


def start_up(slotlint: list[str], folder: Path, runs: int) -> None:
    write_modules(folder, SMALL_PROJECT_MODULES)
    # One run is too short to time well.
    cost = measure({"small": Job(slotlint, folder)}, 10 * runs)["small"]
    print(f"start-up: {cost.seconds * 1000:.1f} ms from start to exit on {2 * SMALL_PROJECT_MODULES} files")


def scaling(slotlint: list[str], scratch: Path, runs: int) -> None:
    def tenfold(what: str, write: Callable[[Path, int], None], count: int) -> None:
        jobs = {}
        for name, size in (("small", count), ("large", 10 * count)):
            jobs[name] = Job(slotlint, Path(tempfile.mkdtemp(dir=scratch)))
            write(jobs[name].folder, size)
        small, large = measure(jobs, runs).values()
        print(f"ten times the {what}: {large.over(small)} (from {small} to {large})")

    tenfold("code", write_modules, SCALING_MODULES)
    tenfold("findings", write_findings, SCALING_FINDINGS)


def write_modules(folder: Path, count: int) -> None:
    """Pairs of files without a fault: a key builder, and a multi-key call that uses it."""
    for number in range(count):
        (folder / f"keys{number}.py").write_text(
            f'def key{number}(uid, field):\n    return "user{number}:{{" + uid + "}}:" + field\n'
        )
        (folder / f"store{number}.py").write_text(
            f"import redis\nfrom keys{number} import key{number}\n\n"
            f"def load{number}(client: redis.RedisCluster, uid):\n"
            f'    return client.mget(key{number}(uid, "name"), key{number}(uid, "level"))\n'
        )


def write_findings(folder: Path, count: int) -> None:
    """One file, since a cost that grows faster than the findings is most likely to do so within a file."""
    functions = (
        f'def load{number}(uid):\n    return client.mget(f"name{number}:{{uid}}", f"level{number}:{{uid}}")\n'
        for number in range(count)
    )
    (folder / "store.py").write_text("import redis\nclient = redis.RedisCluster()\n" + "".join(functions))


def program(name: str) -> str:
    """Looks beside Python first, because on PATH a version manager's shim would add its own start-up time."""
    found = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    if found is None:
        raise Failure(f"{name} is not installed")
    return found


def measure(jobs: Mapping[str, Job], runs: int) -> dict[str, Cost]:
    _warm_up, *rounds = ({name: run_once(job) for name, job in jobs.items()} for _ in range(runs + 1))
    return {
        name: Cost(
            statistics.median(costs[name].seconds for costs in rounds),
            max(costs[name].megabytes for costs in rounds),
        )
        for name in jobs
    }


def run_once(job: Job) -> Cost:
    """On Linux a child's peak is never below this script's own size, some 20 MB."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with subprocess.Popen(job.command, cwd=job.folder, stdout=subprocess.DEVNULL, stderr=errors) as process:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            errors.seek(0)
            said = errors.read().decode(errors="replace")
            raise Failure(f"{job.command[0]} exited with {process.returncode}\n{said}".strip())
    return Cost(seconds, usage.ru_maxrss / MAXRSS_PER_MEGABYTE)


if __name__ == "__main__":
    sys.exit(main())
