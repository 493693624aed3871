"""Check slotlint and its tables against real servers and clients.

Needs redis-server, valkey-server, git, java and mvn on PATH, and the packages in requirements.txt.
"""

import argparse
import importlib
import signal
import sys
import time
import traceback
from pathlib import Path

PARTS = ("server", "clients", "programs", "witnesses", "plan")
DEBUG_BUILD = Path(__file__).resolve().parents[2] / "target" / "debug" / "slotlint"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slotlint", type=Path, default=DEBUG_BUILD, metavar="PATH", help="default: the debug build")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"no such part: {', '.join(unknown)}")
    # Without a handler SIGTERM would skip the `finally` blocks that stop the servers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    results = [passes(part, options.slotlint.resolve()) for part in options.parts or PARTS]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


def passes(part: str, slotlint: Path) -> bool:
    print(f"== {part}", flush=True)
    start = time.monotonic()
    try:
        disagreements: list[str] = importlib.import_module(part).run(slotlint)
    except Exception:  # noqa: BLE001 - a part that breaks has failed, and the others still run
        disagreements = [traceback.format_exc()]
    for disagreement in disagreements:
        print(f"FAIL {disagreement}")
    print(f"{part}: {len(disagreements)} disagreements in {time.monotonic() - start:.0f} s", flush=True)
    return not disagreements


if __name__ == "__main__":
    sys.exit(main())
