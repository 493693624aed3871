"""Unpacks pinned packages into a cache, to be read and never run.

The cache is the folder that SLOTLINT_PACKAGES names, or ~/.cache/slotlint-packages.
"""

import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from urllib.parse import quote

CACHE = Path(os.environ.get("SLOTLINT_PACKAGES") or Path.home() / ".cache" / "slotlint-packages").resolve()
MAVEN_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"


class Failure(Exception):
    """A package could not be had, or a program could not check it."""


def unpacked(pin: str) -> Path:
    """The folder with the files of `pypi:NAME==VERSION` or `maven:GROUP:ARTIFACT:VERSION`."""
    command = _download_command(pin)
    folder = CACHE / quote(pin.replace(":", "+"), safe="+=")
    if folder.is_dir():
        return folder
    print(f"downloading {pin}", file=sys.stderr)
    CACHE.mkdir(parents=True, exist_ok=True)
    # The folder gets its name last, so that an interrupted download leaves nothing behind that looks whole.
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        archives = [*Path(scratch).glob("*.whl"), *Path(scratch).glob("*.jar")]
        if done.returncode != 0 or len(archives) != 1:
            raise Failure(f"{pin} could not be downloaded:\n{done.stdout}{done.stderr}".strip())
        with zipfile.ZipFile(archives[0]) as archive:
            archive.extractall(Path(scratch, "files"))
        Path(scratch, "files").rename(folder)
    return folder


def _download_command(pin: str) -> list[str]:
    """A command that leaves the archive in the working folder."""
    if wheel := re.fullmatch(r"pypi:(\w[\w.-]*==[\w.!+-]+)", pin):
        # Wheels only: pip runs the build code of a source distribution even to download it.
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
        return [sys.executable, "-m", "pip", "download", *options, wheel[1]]
    if jar := re.fullmatch(r"maven:([\w.-]+:[\w.-]+:[\w.+-]+)", pin):
        options = ["--batch-mode", "--quiet", f"-Dartifact={jar[1]}:jar:sources", "-DoutputDirectory=."]
        return ["mvn", *options, MAVEN_COPY]
    raise Failure(f"{pin} is neither pypi:NAME==VERSION nor maven:GROUP:ARTIFACT:VERSION")
