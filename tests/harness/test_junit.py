"""The JUnit file keeps non-ASCII text, and has only what Jenkins accepts."""
import json
from xml.etree import ElementTree

import pytest

COUNTERS = {"name", "tests", "failures", "errors"}
# For each element, the attributes that it must have, and the children that it may have.
STRUCTURE = {
    "testsuites": (COUNTERS, {"testsuite"}),
    "testsuite": (COUNTERS | {"skipped"}, {"testcase"}),
    "testcase": ({"name", "classname"}, {"failure", "error", "skipped", "system-out"}),
    "failure": ({"message"}, set()),
    "error": ({"message"}, set()),
    "skipped": ({"message"}, set()),
    "system-out": (set(), set()),
}


@pytest.fixture
def write_junit(mpisafe, tmp_path):
    def write(text: bytes):
        events = [{"event": "start", "rank": 0, "size": 1}, {"event": "failure", "text": "no layer"},
                  {"event": "finding", "severity": "error", "check": "truncation", "location": "TEXT", "text": "TEXT"},
                  {"event": "suppressed", "check": "stall", "count": 2}]
        lines = "".join(json.dumps(event) + "\n" for event in events)
        (tmp_path / "0.jsonl").write_bytes(lines.encode().replace(b"TEXT", text))
        mpisafe("summary", tmp_path, "--junit", tmp_path / "junit.xml")
        return ElementTree.parse(tmp_path / "junit.xml").getroot()
    return write


def test_junit_every_element_has_only_accepted_attributes_and_children(write_junit):
    root = write_junit(b"text")
    assert {element.tag for element in root.iter()} == set(STRUCTURE)
    for element in root.iter():
        attributes, children = STRUCTURE[element.tag]
        assert set(element.attrib) == attributes and {child.tag for child in element} <= children
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [suite.get("skipped") for suite in root] == ["0", "0", "1"]


@pytest.mark.parametrize("text, expected", [
    ("Müller 計算 🙂 <&>".encode(), "Müller 計算 🙂 <&>"),
    (b"M\xfcller", "M\ufffdller"),
    (rb"\u001b\u0000 \uffff\ufffe", "\ufffd\ufffd \ufffd\ufffd")], ids=["utf-8", "latin-1", "not-xml"])
def test_junit_text_is_kept_unless_xml_cannot_hold_it(write_junit, text, expected):
    test = write_junit(text).find(".//testcase[failure]")
    assert test.get("name").endswith(expected) and test[0].get("message") == expected
    assert test[0].text.startswith(expected + "\n")
