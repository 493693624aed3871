"""Checks slotlint with the programs that install it and read its reports.

    pytest tests/consumers --slotlint=BINARY

Needs git, cargo, mvn, actionlint and shellcheck on PATH, and the packages in requirements.txt. SLOTLINT_SCHEMAS names
a folder with sarif-schema-2.1.0.json (from oasis-tcs/sarif-spec) and rdjson-DiagnosticResult.json (from reviewdog).
Three checks compile the checkout: set CARGO_TARGET_DIR for them to share a build, or leave them out with
`-k "not builds"`.
"""

import os
import shutil
from pathlib import Path

import pytest
from scratch import Project


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--slotlint", type=Path, required=True, metavar="BINARY", help="the binary to check")


@pytest.fixture(scope="session")
def binary(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A copy, because the checks that compile may replace the original."""
    return Path(shutil.copy(pytestconfig.getoption("slotlint"), tmp_path_factory.mktemp("bin") / "slotlint"))


@pytest.fixture
def project(binary: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Project:
    """An empty repository, with slotlint on PATH and none of the user's settings for git, pre-commit or colour."""
    monkeypatch.setenv("PATH", str(binary.parent), prepend=os.pathsep)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for name in ("NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE"):
        monkeypatch.delenv(name, raising=False)
    project = Project(tmp_path / "project")
    project.folder.mkdir()
    project.run("git", "init")
    return project
