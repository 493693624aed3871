"""The action's scripts, run as a runner would run them, and the workflows in the manual."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import pytest
import yaml
from scratch import CHECKOUT, ERROR, WARNING, Project, example

ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text(encoding="utf-8"))
STEPS = {step["name"]: step for step in ACTION["runs"]["steps"]}
PLACEHOLDER = "YOUR_ORG/slotlint@REVISION"
# actionlint passes over the scripts in silence if it cannot find shellcheck.
ACTIONLINT = ("sh", "-c", "shellcheck --version && actionlint")


@pytest.fixture
def restored(project: Project, binary: Path) -> Project:
    """The project, on a runner whose cache held a build."""
    programs = project.folder.parent / "slotlint" / "bin"
    programs.mkdir(parents=True)
    shutil.copy(binary, programs)
    return project


def test_the_action_builds_slotlint_and_annotates(project: Project) -> None:
    project.write({"users.py": ERROR, "rust-toolchain.toml": '[toolchain]\npath = "/no/such/toolchain"\n'})
    run_step(project, "Hash slotlint's source")
    assert re.fullmatch(r"key=slotlint-Linux-X64-\w*-[0-9a-f]{40,}\n", project.read("../output"))
    run_step(project, "Build slotlint")
    assert run_step(project, "Run slotlint", status=1).startswith("::error file=users.py,line=5,")
    assert Path(project.read("../path").strip(), "slotlint").is_file()


def test_paths_stay_text(restored: Project) -> None:
    names = ["two words.py", "$(touch ran).py", "*.py", "--exit-zero.py", "back\\slash.py"]
    restored.write(dict.fromkeys([*names, "unnamed.py"], ERROR))
    output = run_step(restored, "Run slotlint", {"paths": "\n".join(names) + "\n\n"}, status=1)
    assert sorted(re.findall("^::error file=(.*?),", output, re.MULTILINE)) == sorted(names)
    assert not (restored.folder / "ran").exists()


def test_arguments_are_split_and_stay_text(restored: Project) -> None:
    restored.write({"visits.py": WARNING})
    assert run_step(restored, "Run slotlint").startswith("::warning file=visits.py,line=5,")
    run_step(restored, "Run slotlint", {"args": "--output json=$(true);'*'\n--fail-on  warning\n"}, status=1)
    assert json.loads(restored.read("$(true);'*'"))["findings"]
    run_step(restored, "Run slotlint", {"args": "--no-such-flag"}, status=2)


def test_no_script_has_an_expression_pasted_in() -> None:
    assert [name for name, step in STEPS.items() if "${{" in step.get("run", "")] == []


def test_the_action_passes_actionlint(project: Project) -> None:
    """actionlint reads only the steps of workflows, so the action is recast as one."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}
    project.write({".github/workflows/action.yml": yaml.safe_dump(workflow)})
    project.run(*ACTIONLINT)


@pytest.mark.parametrize(("heading", "status"), [("GitHub Actions", 1), ("Code scanning", 0)])
def test_the_workflow_passes_actionlint_and_runs(restored: Project, heading: str, status: int) -> None:
    # actionlint checks the inputs of an action only if it is local.
    workflow = example(heading).replace(PLACEHOLDER, "./action")
    restored.write({".github/workflows/example.yml": workflow, "action/action.yml": yaml.safe_dump(ACTION)})
    restored.run(*ACTIONLINT)

    restored.write({"users.py": ERROR})
    _checkout, action, *uploads = yaml.safe_load(workflow)["jobs"]["slotlint"]["steps"]
    assert action["uses"] == "./action"
    assert run_step(restored, "Run slotlint", action["with"], status).startswith("::error file=users.py,")
    for upload in uploads:
        assert json.loads(restored.read(upload["with"]["sarif_file"]))["runs"][0]["results"]


def run_step(project: Project, name: str, given: dict[str, Any] | None = None, status: int = 0) -> str:
    inputs = {key: declared["default"] for key, declared in ACTION["inputs"].items()} | (given or {})
    expressions = {f"${{{{ inputs.{key} }}}}": value for key, value in inputs.items()}
    temporary = project.folder.parent
    env = {key: expressions[value] for key, value in STEPS[name].get("env", {}).items()} | {
        "GITHUB_ACTION_PATH": str(CHECKOUT),
        "GITHUB_OUTPUT": str(temporary / "output"),
        "GITHUB_PATH": str(temporary / "path"),
        "RUNNER_TEMP": str(temporary),
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": "X64",
    }
    bash = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")
    return project.run(*bash, STEPS[name]["run"], status=status, env=env)
