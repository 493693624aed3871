"""Generated programs: what slotlint says of each, against what a real cluster does with it.

SLOTLINT_KEEP=DIR keeps the programs in DIR/python and DIR/java.
"""

import json
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import Any

from cluster import cluster, one_node
from program_java import JavaProgram
from program_plans import plan
from program_python import PythonProgram
from program_runs import run_java, run_python

SEED = 16384
COUNT = 1000
REPORTED_PERCENT = 98
RUNNERS = {"python": run_python, "java": run_java}
SLOT_RULES = {"cross-slot", "cross-slot-transaction", "possible-cross-slot", "undeclared-script-key"}
REFUSAL = re.compile(r"CrossSlot|CROSSSLOT|same (key )?slot|multiple hash slots|non local key")
Finding = dict[str, Any]


def run(slotlint: Path) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="slotlint-programs-") as scratch:
        keep = os.environ.get("SLOTLINT_KEEP")
        root = Path(keep or scratch).resolve()
        programs = generate(root)
        findings = check(slotlint, root)
        disagreements = []
        with cluster("redis-server") as ports, one_node("redis-server") as node:
            for language, paths in programs.items():
                errors = RUNNERS[language](paths, ports[0], node)
                names = [str(path if keep else path.relative_to(root)) for path in paths]
                disagreements += compare(language, names, errors, [findings[path] for path in paths])
    if disagreements and not keep:
        print("Set SLOTLINT_KEEP=DIR to keep the programs.")
    return disagreements


def generate(root: Path) -> dict[str, list[Path]]:
    programs = defaultdict(list)
    for language in RUNNERS:
        (root / language).mkdir(parents=True, exist_ok=True)
        for serial in range(COUNT):
            rng = Random(f"{SEED} {language} {serial}")
            if language == "python":
                path = root / language / f"p{serial:04}.py"
                source = PythonProgram(rng, serial).source(plan(rng))
            else:
                path = root / language / f"P{serial:04}.java"
                source = JavaProgram(rng, serial).source(plan(rng), path.stem)
            path.write_text(source, encoding="utf-8")
            programs[language].append(path)
    return programs


def check(slotlint: Path, root: Path) -> defaultdict[Path, list[Finding]]:
    command = [str(slotlint), "check", "--root", ".", "--format", "json", "--warn", "unproven-slot", "."]
    done = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):
        done.check_returncode()
    report = json.loads(done.stdout)
    for each in report["skipped"]:
        print(f"skipped {each['path']}: {each['reason']}")
    findings = defaultdict(list)
    for finding in report["findings"]:
        findings[root / finding["path"]].append(finding)
    return findings


def compare(language: str, names: list[str], errors: list[list[str]], findings: list[list[Finding]]) -> list[str]:
    """A program fails if any sample is refused, and is clean if none is."""
    disagreements = []
    failing, clean = defaultdict(list), defaultdict(list)
    for name, raised, found in zip(names, errors, findings, strict=True):
        verdict = _verdict(found)
        if others := [error for error in raised if not REFUSAL.search(error)]:
            disagreements.append(f"{name} is broken, and not by slots: {others[0]}")
        elif raised:
            failing[verdict].append(name)
            if verdict in ("other warning", "safe"):
                disagreements.append(f"{name} is counted as safe, but fails: {raised[0]}")
        else:
            clean[verdict].append(name)
            if verdict == "error":
                first = next(each for each in found if each["severity"] == "error")
                disagreements.append(
                    f"{name}:{first['start']['line']} runs clean, but has an error: {first['message']}"
                )
    total = sum(map(len, failing.values()))
    reported = len(failing["error"]) + len(failing["slot warning"])
    print(f"{language}: {len(names)} programs, {reported} of {total} failing reported ({reported / (total or 1):.1%})")
    for label, groups in (("failing", failing), ("clean", clean)):
        verdicts = ("error", "slot warning", "unproven", "other warning", "safe")
        print(f"  {label}: {', '.join(f'{len(groups[verdict])} {verdict}' for verdict in verdicts)}")
    if not total or 100 * reported < REPORTED_PERCENT * total:
        disagreements.append(f"{language}: under {REPORTED_PERCENT}% of failing programs are reported")
        disagreements += [f"{name} fails, but is only unproven" for name in failing["unproven"]]
    return disagreements


def _verdict(findings: list[Finding]) -> str:
    rules = {finding["rule"] for finding in findings}
    if any(finding["severity"] == "error" for finding in findings):
        return "error"
    if rules & SLOT_RULES:
        return "slot warning"
    if "unproven-slot" in rules:
        return "unproven"
    # A warning about a tag does not say that the call may fail.
    return "other warning" if rules else "safe"
