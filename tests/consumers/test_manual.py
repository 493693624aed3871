"""The other examples in docs/ci.md, and what docs/output.md promises."""

import json
import re
from pathlib import Path

import pytest
import yaml
from scratch import CHECKOUT, ERROR, Project, example

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>example</artifactId><version>0</version>
  <build><plugins>{}</plugins></build>
</project>
"""
JAVA_ERROR = """import redis.clients.jedis.JedisCluster;

class Users {
    void promote(JedisCluster redis, String id) {
        redis.rename("guest:" + id, "user:" + id);
    }
}
"""


def test_the_gitlab_job_fails_and_leaves_its_report(project: Project, binary: Path) -> None:
    job = yaml.safe_load(example("GitLab"))["slotlint"]
    project.write({"users.py": ERROR})
    project.run("install", "-D", binary, f"{job['cache']['paths'][0]}/bin/slotlint")
    project.run("sh", "-ec", "\n".join(job["script"]), status=1)
    (issue,) = json.loads(project.read(job["artifacts"]["reports"]["codequality"]))
    assert (issue["location"]["path"], issue["location"]["lines"]["begin"]) == ("users.py", 5)


def test_maven_fails_only_on_an_error(project: Project) -> None:
    maven = ("mvn", "--batch-mode", "--quiet", "validate")
    project.write({"pom.xml": POM.format(example("Maven"))})
    project.run(*maven)
    project.write({"src/main/java/Users.java": JAVA_ERROR})
    assert "src/main/java/Users.java:5:" in project.run(*maven, status=1)


def test_every_json_field_is_in_the_manual(project: Project) -> None:
    project.write({"users.py": ERROR})
    report = json.loads(project.run("slotlint", "check", "--format", "json", status=1))
    (finding,) = report["findings"]
    fields = {*report, *report["summary"], *finding, *finding["start"], *finding["related"][0], *finding["witness"][0]}
    page = (CHECKOUT / "docs" / "output.md").read_text(encoding="utf-8")
    assert fields - set(re.findall(r"`(\w+)`", page)) == set()


@pytest.mark.parametrize(
    ("choice", "env", "is_coloured"),
    [
        ("auto", {}, False),
        ("auto", {"CLICOLOR_FORCE": "1"}, True),
        ("auto", {"CLICOLOR_FORCE": "1", "NO_COLOR": ""}, True),
        ("auto", {"CLICOLOR_FORCE": "1", "NO_COLOR": "1"}, False),
        ("always", {"NO_COLOR": "1"}, True),
        ("never", {"CLICOLOR_FORCE": "1"}, False),
    ],
)
def test_colour(project: Project, choice: str, env: dict[str, str], is_coloured: bool) -> None:
    project.write({"users.py": ERROR})
    output = project.run("slotlint", "check", "--color", choice, "--output", "text=report.txt", status=1, env=env)
    assert ("\x1b[" in output) == is_coloured
    assert "\x1b" not in project.read("report.txt")


def test_bash_completes_a_format(project: Project) -> None:
    script = """eval "$(slotlint completions bash)"
        COMP_WORDS=(slotlint check --format sa) COMP_CWORD=3
        _slotlint slotlint sa --format
        echo "${COMPREPLY[@]}"
    """
    assert project.run("bash", "-c", script) == "sarif\n"
