"""The hook, run by pre-commit."""

import os
import sys

import pytest
import yaml
from scratch import CHECKOUT, ERROR, WARNING, Project, example

PRE_COMMIT = (sys.executable, "-m", "pre_commit")
TAGGED_BUILDER = 'def user_key(uid, field):\n    return f"user:{{{uid}}}:{field}"\n'
UNTAGGED_BUILDER = TAGGED_BUILDER.replace("{{{uid}}}", "{uid}")
CALLER = """import redis
from keys import user_key


def load(uid):
    return redis.RedisCluster().mget(user_key(uid, "name"), user_key(uid, "level"))
"""
EXCLUDED = {"slotlint.toml": 'exclude = ["vendor"]\n', "vendor/old.py": ERROR}
STAGED_ONLY: dict[str, object] = {"pass_filenames": True, "always_run": False}


def test_try_repo_builds_the_hook_and_reports_the_caller_of_an_edited_builder(project: Project) -> None:
    stage_broken_builder(project)
    # Were the hook to install nothing, the binary under test would stand in for it.
    project.write({"../decoy/slotlint": "#!/bin/sh\nexit 3\n"})
    decoy = project.folder.with_name("decoy")
    (decoy / "slotlint").chmod(0o755)
    path = f"{decoy}{os.pathsep}{os.environ['PATH']}"
    output = project.run(*PRE_COMMIT, "try-repo", CHECKOUT, "slotlint", status=1, env={"PATH": path})
    assert "error[cross-slot]" in output, output
    assert "users.py:6:" in output
    assert "vendor" not in output


def test_staged_only_reports_the_caller_of_an_edited_builder(project: Project) -> None:
    stage_broken_builder(project)
    project.write({"untouched.py": ERROR})
    output = run_hook(project, STAGED_ONLY, status=1)
    assert "users.py:6:" in output
    assert "untouched.py" not in output


@pytest.mark.parametrize("settings", [{}, STAGED_ONLY], ids=["default", "staged-only"])
def test_warnings_are_seen_once_and_excludes_hold(project: Project, settings: dict[str, object]) -> None:
    # pre-commit would share this many files among several processes.
    project.write(EXCLUDED | {"visits.py": WARNING} | {f"empty{number}.py": "pass\n" for number in range(40)})
    project.run("git", "add", ".")
    output = run_hook(project, settings, status=0)
    assert "warning[empty-tag]" in output
    assert output.count("multi-key operation") == 1
    run_hook(project, settings | {"args": ["--fail-on", "warning"]}, status=1)


def test_a_commit_that_only_deletes_is_checked(project: Project) -> None:
    project.write(EXCLUDED)
    project.commit()
    project.run("git", "rm", "slotlint.toml")
    assert "vendor/old.py:5:" in run_hook(project, {}, status=1)


def test_the_example_is_valid_and_names_the_hook(project: Project) -> None:
    project.write({"example.yaml": example("pre-commit")})
    project.run(*PRE_COMMIT, "validate-config", "example.yaml")
    project.run(*PRE_COMMIT, "validate-manifest", CHECKOUT / ".pre-commit-hooks.yaml")
    assert yaml.safe_load(example("pre-commit"))["repos"][0]["hooks"] == [{"id": hook()["id"]}]


def stage_broken_builder(project: Project) -> None:
    project.write(EXCLUDED | {"keys.py": TAGGED_BUILDER, "users.py": CALLER})
    project.run("slotlint", "check")
    project.commit()
    project.write({"keys.py": UNTAGGED_BUILDER})
    project.run("git", "add", "keys.py")


def hook() -> dict[str, object]:
    (only,) = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    return dict(only)


def run_hook(project: Project, settings: dict[str, object], status: int) -> str:
    """Runs the hook as it is defined, but with the binary under test, which spares a build."""
    config = {"repos": [{"repo": "local", "hooks": [hook() | settings | {"language": "system"}]}]}
    project.write({"../config.yaml": yaml.safe_dump(config)})
    return project.run(*PRE_COMMIT, "run", "--config", project.folder.with_name("config.yaml"), status=status)
