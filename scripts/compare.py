"""Show how the findings in real packages differ between two builds of slotlint, or list those of one build.

Needs pip and mvn. Exits 0 if the builds agree, 1 if they differ, and 2 if a package could not be checked.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from pins import CACHE, Failure, unpacked

PACKAGES = Path(__file__).with_name("packages.txt")


class Finding(NamedTuple):
    """A finding, or a file that was skipped."""

    path: str
    line: int
    column: int
    kind: str
    message: str

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}:{self.column}" if self.line else self.path
        message = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in self.message)
        return f"{place}: {self.kind}: {message}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Packages are kept in {CACHE}.")
    parser.add_argument("old", type=Path, metavar="OLD_BINARY")
    parser.add_argument("new", type=Path, metavar="NEW_BINARY", nargs="?")
    parser.add_argument("--pin", action="append", help=f"check this instead of {PACKAGES.name}; may be repeated")
    options = parser.parse_args()
    binaries = [binary.resolve() for binary in (options.old, options.new) if binary]
    if missing := [binary for binary in binaries if not binary.is_file()]:
        parser.error(f"no such file: {missing[0]}")

    totals = [Counter[str]() for _ in binaries]
    status = 0
    for pin in options.pin or listed_pins():
        try:
            folder = unpacked(pin)
            results = [findings(binary, folder) for binary in binaries]
        except (Failure, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            status = 2
            continue
        print(f"== {pin}: {' -> '.join(str(result.total()) for result in results)}")
        for line in changes(*results) if options.new else sorted(results[0].elements()):
            print(line)
        if results[0] != results[-1]:
            status = max(status, 1)
        for total, result in zip(totals, results):
            total.update(finding.kind for finding in result.elements())

    print("== totals")
    for kind in sorted(totals[0] | totals[-1]):
        print(f"{kind}: {' -> '.join(str(total[kind]) for total in totals)}")
    return status


def listed_pins() -> list[str]:
    lines = (line.partition("#")[0].strip() for line in PACKAGES.read_text(encoding="utf-8").splitlines())
    return [line for line in lines if line]


def findings(binary: Path, folder: Path) -> Counter[Finding]:
    command = [str(binary), "check", "--root", ".", "--format", "json", "--exit-zero"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise Failure(f"{binary} exited with {done.returncode} in {folder}\n{done.stderr}".strip())
    report = json.loads(done.stdout)
    found = Counter(Finding(each["path"], 0, 0, "skipped", each["reason"]) for each in report["skipped"])
    for each in report["findings"]:
        kind = f"{each['severity']}[{each['rule']}]"
        found[Finding(each["path"], each["start"]["line"], each["start"]["column"], kind, each["message"])] += 1
    return found


def changes(old: Counter[Finding], new: Counter[Finding]) -> list[str]:
    """Ordered by place, so that a finding that changed reads as a `-` line and then a `+` line."""
    signed = [("-", each) for each in (old - new).elements()] + [("+", each) for each in (new - old).elements()]
    signed.sort(key=lambda change: (change[1].path, change[1].line, change[1].column))
    return [f"{sign} {finding}" for sign, finding in signed]


if __name__ == "__main__":
    sys.exit(main())
