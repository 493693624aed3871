"""Each report, read as its consumer reads it, on a project with hostile keys and odd file names."""

import csv
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest
from scratch import Project

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab", "rdjson", "checkstyle", "junit")
NAMES = ("app/plain.py", "odd dir/a,b:c %0A#é𐐀.py", "<b>&'\".py", "::error::x.py")
MARKUP = "%0A,<b>&amp;\"']]>[link](9)"
KEY = f"k\r\n::error::injected{MARKUP}\x1b[31m\x00\x7f\x9b\uffff{{0}}"
CALL = f"r.mget({KEY!a}, 'other')"
# Characters, UTF-16 units and bytes each give the call a different column.
BEFORE_CALL = "    note = 'é𐐀'; "
SOURCE = f"""import redis
r = redis.RedisCluster()
def load():
    r.get({"visits:{}" + KEY!a})
{BEFORE_CALL}{CALL}
{BEFORE_CALL}{CALL}
"""
IN_EACH_FILE = ((4, "empty-tag", "warning"), (5, "cross-slot", "error"), (6, "cross-slot", "error"))
EXPECTED = sorted((name, *finding) for name in NAMES for finding in IN_EACH_FILE)
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@pytest.fixture
def hostile(project: Project) -> Project:
    project.write(dict.fromkeys(NAMES, SOURCE))
    return project


@pytest.mark.parametrize("form", FORMATS)
def test_the_exit_status_does_not_depend_on_the_format(project: Project, form: str) -> None:
    check = ("slotlint", "check", "--format", form)
    project.run(*check)
    project.write({"app.py": SOURCE})
    project.run(*check, status=1)
    project.run(*check, "--exit-zero")
    project.run(*check, "--exit-zero", "missing.py", status=2)


@pytest.mark.parametrize("form", FORMATS)
def test_a_file_gets_the_same_report_as_standard_output(hostile: Project, form: str) -> None:
    hostile.run("slotlint", "check", "--output", f"{form}=report.out", status=1)
    for written, printed in zip(hostile.read("report.out").split("\n"), report(hostile, form).split("\n"), strict=True):
        assert written == printed


@pytest.mark.parametrize("form", ["text", "concise", "github"])
def test_a_key_cannot_drive_the_terminal_or_start_a_line(hostile: Project, form: str) -> None:
    output = hostile.run("slotlint", "check", "--format", form, "--color", "always", status=1)
    assert "\\r\\n::error::injected" in output
    assert "\n::error::injected" not in output
    assert "\x1b[31m\\u{0}" not in output
    assert not CONTROL.search(re.sub(r"\x1b\[[\d;]*m", "", output))


def test_json_has_the_exact_keys(hostile: Project) -> None:
    findings = json.loads(report(hostile, "json"))["findings"]
    assert sorted((it["path"], it["start"]["line"], it["rule"], it["severity"]) for it in findings) == EXPECTED
    for error in (it for it in findings if it["severity"] == "error"):
        assert [each["key"] for each in error["witness"]] == [KEY, "other"]
        assert [error["start"]["column"], error["end"]["column"]] == call_columns("utf-32-le", 4)


def test_sarif_describes_its_rules(hostile: Project) -> None:
    run = sarif_run(report(hostile, "sarif"))
    rules = run["tool"]["driver"]["rules"]
    assert run["tool"]["driver"]["name"] == "slotlint"
    assert {result["ruleId"] for result in run["results"]} <= {rule["id"] for rule in rules}
    assert len({rule["shortDescription"]["text"] for rule in rules}) == len(rules)
    for rule in rules:
        assert 0 < len(rule["shortDescription"]["text"]) <= 1024
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["help"]["text"]
        assert "security-severity" not in rule.get("properties", {})


def test_sarif_locates_its_results(hostile: Project) -> None:
    run, found = sarif_run(report(hostile, "sarif")), []
    assert run["columnKind"] == "utf16CodeUnits"
    for result in run["results"]:
        place = result["locations"][0]["physicalLocation"]
        uri, region = place["artifactLocation"]["uri"], place["region"]
        assert re.fullmatch(r"([A-Za-z0-9/._~-]|%[0-9A-F]{2})+", uri)
        assert {"startLine", "startColumn", "endLine", "endColumn"} <= set(region)
        assert "suppressions" not in result
        assert list(result["partialFingerprints"]) == ["slotlint/v1"]
        if result["level"] == "error":
            assert [region["startColumn"], region["endColumn"]] == call_columns("utf-16-le", 2)
            assert region["snippet"]["text"] == CALL
        found.append((unquote(uri), region["startLine"], result["ruleId"], result["level"]))
    assert sorted(found) == EXPECTED
    assert len({result["partialFingerprints"]["slotlint/v1"] for result in run["results"]}) == len(EXPECTED)


def test_sarif_messages_hold_no_placeholder_and_no_stray_link(hostile: Project) -> None:
    run = sarif_run(report(hostile, "sarif"))
    texts = list(sarif_messages(run))
    assert any("injected" in text for text in texts)
    for text in texts:
        assert not re.search("[{}]", text.replace("{{", "").replace("}}", ""))
        assert not CONTROL.search(text)
    for result in run["results"]:
        links = re.findall(r"\]\((\d+)\)", re.sub(r"\\.", "", result["message"]["text"]))
        assert links == [str(related["id"]) for related in result["relatedLocations"]]


def test_sarif_tools_puts_each_finding_on_its_line(hostile: Project) -> None:
    hostile.write({"report.sarif": report(hostile, "sarif")})
    hostile.run(sys.executable, "-m", "sarif", "csv", "--output", "report.csv", "report.sarif")
    rows = csv.DictReader(hostile.read("report.csv").splitlines())
    assert sorted((unquote(it["Location"]), int(it["Line"]), it["Code"], it["Severity"]) for it in rows) == EXPECTED


def test_rdjson(hostile: Project) -> None:
    document, found = rdjson(report(hostile, "rdjson")), []
    assert document["source"]["name"] == "slotlint"
    for diagnostic in document["diagnostics"]:
        start, end = (diagnostic["location"]["range"][side] for side in ("start", "end"))
        assert MARKUP in diagnostic["message"]
        assert not CONTROL.search(diagnostic["message"])
        if diagnostic["severity"] == "ERROR":
            assert [start["column"], end["column"]] == call_columns("utf-8", 1)
        rule, severity = diagnostic["code"]["value"], diagnostic["severity"].lower()
        found.append((diagnostic["location"]["path"], start["line"], rule, severity))
    assert sorted(found) == EXPECTED


def test_github(hostile: Project) -> None:
    *commands, totals = report(hostile, "github").splitlines()
    assert totals.startswith(f"{2 * len(NAMES)} errors, {len(NAMES)} warnings")
    found = []
    for command in commands:
        parts = re.fullmatch("::(error|warning) (.*?)::(.*)", command)
        assert parts, command
        properties = {key: unquote(value) for key, value in (pair.split("=", 1) for pair in parts[2].split(","))}
        assert set(properties) == {"file", "line", "endLine", "col", "endColumn", "title"}
        assert unquote(parts[3]).startswith(f"{properties['file']}:{properties['line']}:")
        assert MARKUP in unquote(parts[3])
        rule = properties["title"].removeprefix("slotlint (").removesuffix(")")
        found.append((properties["file"], int(properties["line"]), rule, parts[1]))
    assert sorted(found) == EXPECTED
    assert found == sorted(found, key=lambda finding: finding[3] != "error")


def test_gitlab(hostile: Project) -> None:
    issues, found = json.loads(report(hostile, "gitlab")), []
    for issue in issues:
        severity = {"critical": "error", "minor": "warning"}[issue["severity"]]
        assert ("MGET" if severity == "error" else MARKUP) in issue["description"]
        assert not CONTROL.search(issue["description"])
        found.append((issue["location"]["path"], issue["location"]["lines"]["begin"], issue["check_name"], severity))
    assert sorted(found) == EXPECTED

    fingerprints = [issue["fingerprint"] for issue in issues]
    assert len(set(fingerprints)) == len(EXPECTED)
    hostile.write(dict.fromkeys(NAMES, f"# Every line moves down.\n{SOURCE}"))
    assert [issue["fingerprint"] for issue in json.loads(report(hostile, "gitlab"))] == fingerprints


def test_checkstyle(hostile: Project) -> None:
    root = ElementTree.fromstring(report(hostile, "checkstyle"))
    assert root.tag == "checkstyle"
    assert root.attrib["version"]
    errors = [(file.attrib["name"], error.attrib) for file in root.findall("file") for error in file.findall("error")]
    assert sorted((name, int(it["line"]), it["source"], it["severity"]) for name, it in errors) == EXPECTED
    assert all(MARKUP in it["message"] for _, it in errors if it["severity"] == "warning")


def test_junit(hostile: Project) -> None:
    root = ElementTree.fromstring(report(hostile, "junit"))
    cases = root.findall("testsuite/testcase")
    assert (root.tag, root.attrib["failures"]) == ("testsuites", str(len(EXPECTED)))
    assert sorted(case.attrib["classname"] for case in cases) == [name for name, *_ in EXPECTED]
    assert len({case.attrib["name"] for case in cases}) == len(EXPECTED)
    assert all(MARKUP in case.findtext("failure", "") for case in cases)


def test_control_characters_in_a_file_name_break_no_report(project: Project) -> None:
    name = "a\n::error::injected\x1b\t.py"
    project.write({name: SOURCE})
    assert len(report(project, "github").splitlines()) == len(IN_EACH_FILE) + 1
    assert len(ElementTree.fromstring(report(project, "checkstyle")).findall("file/error")) == len(IN_EACH_FILE)
    assert len(ElementTree.fromstring(report(project, "junit")).findall(".//failure")) == len(IN_EACH_FILE)
    assert json.loads(report(project, "gitlab"))[0]["location"]["path"] == name
    place = sarif_run(report(project, "sarif"))["results"][0]["locations"][0]["physicalLocation"]
    assert unquote(place["artifactLocation"]["uri"]) == name


def test_a_clean_project_gives_valid_empty_reports(project: Project) -> None:
    project.write({"app.py": "import redis\n"})
    assert sarif_run(report(project, "sarif", status=0))["results"] == []
    assert rdjson(report(project, "rdjson", status=0))["diagnostics"] == []
    assert json.loads(report(project, "gitlab", status=0)) == []
    assert "::" not in report(project, "github", status=0)
    assert len(ElementTree.fromstring(report(project, "checkstyle", status=0))) == 0
    (case,) = ElementTree.fromstring(report(project, "junit", status=0)).findall("testsuite/testcase")
    assert case.find("failure") is None


def report(project: Project, form: str, status: int = 1) -> str:
    return project.run("slotlint", "check", "--format", form, status=status)


def call_columns(encoding: str, unit_bytes: int) -> list[int]:
    return [len(text.encode(encoding)) // unit_bytes + 1 for text in (BEFORE_CALL, BEFORE_CALL + CALL)]


def sarif_run(text: str) -> Any:
    log = json.loads(text)
    jsonschema.Draft4Validator(schema("sarif-schema-2.1.0.json")).validate(log)
    assert log["$schema"]
    (run,) = log["runs"]
    return run


def sarif_messages(run: Any) -> Iterator[str]:
    for rule in run["tool"]["driver"]["rules"]:
        yield from (rule[field]["text"] for field in ("shortDescription", "fullDescription", "help"))
    for result in run["results"]:
        yield from (each["message"]["text"] for each in (result, *result["relatedLocations"]))


def rdjson(text: str) -> Any:
    document = json.loads(text)
    jsonschema.Draft4Validator(closed(schema("rdjson-DiagnosticResult.json"))).validate(document)
    return document


def closed(node: Any) -> Any:
    """A schema that also refuses unknown fields, which reviewdog would drop without a word."""
    if not isinstance(node, dict):
        return node
    inner = {key: closed(value) for key, value in node.items()}
    return inner | {"additionalProperties": False} if "properties" in node else inner


def schema(name: str) -> Any:
    return json.loads(Path(os.environ["SLOTLINT_SCHEMAS"], name).read_text(encoding="utf-8"))
