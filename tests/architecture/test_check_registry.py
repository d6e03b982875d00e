"""The table of checks in docs/checks.md agrees with the registry in safety/core/config/checks.hpp."""
import re

import pytest

DOCUMENTED_SEVERITIES = {"warning": "warning", "error": "error", "hard_error": "fatal"}


def parse_registry(source):
    """Each check's name, severity, strict severity and error class, in the manual's terms."""
    rows = re.findall(r'\{\s*\w+,\s*"([^"]+)",\s*(\w+),\s*(\w+),\s*"(\w*)"\s*\}', source)
    enumeration = re.search(r"enum class Check\b[^{]*\{(.*?)\}", source, re.S)[1]
    assert len(rows) == len(re.findall(r"^\s*\w+", enumeration, re.M)), "a row of check_table was not parsed"
    return [(name, DOCUMENTED_SEVERITIES[severity], DOCUMENTED_SEVERITIES[strict_severity], error_class)
            for name, severity, strict_severity, error_class in rows]


def parse_findings_table(page):
    """The rows of the table under "Findings", each as a dictionary from column heading to cell."""
    section = page.split("\n## Findings\n")[1].split("\n## ")[0]
    headings, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")]
                          for line in section.splitlines() if line.startswith("|"))
    return [dict(zip(headings, row, strict=True)) for row in rows]


def parse_documented_check(row):
    severity, _, strict_severity = row["severity"].partition("; strict: ")
    error_class = " ".join(re.findall(r"MPI_ERR_\w+", row["error class"]))
    return row["check"].strip("`"), severity, strict_severity or severity, error_class


@pytest.fixture
def documented_rows(repository):
    return parse_findings_table((repository / "docs/checks.md").read_text())


def test_documented_checks_equal_the_registry(repository, documented_rows):
    registered_checks = parse_registry((repository / "safety/core/config/checks.hpp").read_text())
    assert sorted(map(parse_documented_check, documented_rows)) == sorted(registered_checks)


def test_each_documented_check_has_an_example_and_a_fix(documented_rows):
    assert documented_rows
    assert [row["check"] for row in documented_rows if not row["example"] or not row["fix"]] == []
