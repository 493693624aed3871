"""A project to check, the code to put in it, and the examples in the manual."""

import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
LONGEST_RUN_SECONDS = 30 * 60

# The error is on line 5, and so is the warning.
ERROR = """import redis


def load(uid):
    return redis.RedisCluster().mget(f"user:{uid}:name", f"user:{uid}:level")
"""
WARNING = """import redis


def count(uid):
    return redis.RedisCluster().incr("visits:{}:" + uid)
"""


@dataclass(frozen=True)
class Project:
    folder: Path

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")

    def run(self, *command: str | Path, status: int = 0, env: Mapping[str, str] | None = None) -> str:
        """The standard output of a command, which must exit with `status`."""
        done = subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LONGEST_RUN_SECONDS,
            check=False,
        )
        output = done.stdout.decode()
        assert done.returncode == status, f"{command} exited {done.returncode}\n{output}\n{done.stderr.decode()}"
        return output

    def commit(self) -> None:
        self.run("git", "add", ".")
        self.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message=Test")


def example(heading: str) -> str:
    """The first code block under a heading of docs/ci.md."""
    page = (CHECKOUT / "docs" / "ci.md").read_text(encoding="utf-8")
    found = re.search(rf"^##+ {heading}\n(?:(?!^##).)*?^```\w+\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert found, f"docs/ci.md has no example under {heading}"
    return found[1]
