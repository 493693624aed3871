"""The wheel, built and installed by pip."""

import sys
from pathlib import Path

from scratch import CHECKOUT, ERROR, Project


def test_pip_builds_a_wheel_that_runs_in_a_fresh_environment(project: Project, tmp_path: Path) -> None:
    assert not tmp_path.is_relative_to(CHECKOUT)
    programs = tmp_path / "venv" / "bin"
    project.run(sys.executable, "-m", "venv", programs.parent)
    project.run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT)
    (wheel,) = tmp_path.glob("slotlint-*.whl")
    project.run(programs / "pip", "install", "--no-index", wheel)

    version = wheel.name.split("-")[1]
    assert project.run(programs / "slotlint", "--version") == f"slotlint {version}\n"
    project.write({"users.py": ERROR})
    output = project.run(programs / "slotlint", "check", "--format", "concise", status=1)
    assert output.startswith("users.py:5:12: error[cross-slot]")
