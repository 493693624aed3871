"""Class paths of pinned Maven artifacts."""

import hashlib
import os
import subprocess
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / "target" / "conformance"
BUILD_CLASSPATH = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
COORDINATE_PARTS = ("groupId", "artifactId", "version", "classifier")
POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>slotlint</groupId><artifactId>conformance</artifactId><version>0</version>
  <dependencies>{}</dependencies>
</project>
"""


def classpath(*coordinates: str) -> str:
    """The jars of each `group:artifact:version[:classifier]` and of its dependencies, downloaded on first use."""
    directory = CACHE / f"maven-{hashlib.sha256(' '.join(coordinates).encode()).hexdigest()[:12]}"
    listing = directory / "classpath.txt"
    if not listing.exists() or not all(Path(jar).exists() for jar in listing.read_text().split(os.pathsep)):
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "pom.xml").write_text(POM.format("".join(map(_dependency, coordinates))))
        command = ["mvn", "--batch-mode", "--quiet", BUILD_CLASSPATH, f"-Dmdep.outputFile={listing}"]
        subprocess.run(command, cwd=directory, check=True)
    return listing.read_text()


def _dependency(coordinate: str) -> str:
    parts = "".join(f"<{tag}>{text}</{tag}>" for tag, text in zip(COORDINATE_PARTS, coordinate.split(":")))
    return f"<dependency>{parts}</dependency>"
