"""Other checkers, a user's known failures, repeats and resuming, on real launches of the first MPI."""
import json
import shlex
import subprocess
import time

import pytest

from plots.results import whole_rows

LEGAL = "type/look-alike/short-message/eager/send-first"
OTHER_LEGAL = "type/look-alike/struct-as-members/eager/send-first"
MISMATCH = "type/send/send/mismatch/eager/send-first"
OTHER_MISMATCH = "type/send/ssend/mismatch/eager/send-first"


class Conform:
    def __init__(self, mpisafe, mpi, directory):
        self.mpisafe, self.mpi, self.directory = mpisafe, mpi, directory

    def arguments(self, cases, *options):
        return ["conform", "--mpi", self.mpi.name, "--out", self.directory / "out", *options,
                *(argument for case in cases for argument in ("--filter", case))]

    def __call__(self, cases, *options):
        self.result = self.mpisafe(*self.arguments(cases, *options))
        assert self.result.returncode in (0, 1), self.result.stderr
        return {row["case"]: row for row in whole_rows(self.document())}

    def document(self):
        return json.loads((self.directory / "out/conformance.json").read_text())

    def checker(self, script, key="wrapper"):
        """The options for a checker that is a shell script, and whose findings start with BAD."""
        (self.directory / "check").write_text(f"#!/bin/sh\ncd {shlex.quote(str(self.directory))}\n{script}\n")
        (self.directory / "check").chmod(0o755)
        (self.directory / "site.toml").write_text(f"[checker.mine]\n{key} = ['./check']\npattern = '^BAD [a-z]+'\n")
        return "--checkers", self.directory / "site.toml", "--mode", "mine"


@pytest.fixture
def conform(mpisafe, mpis, tmp_path):
    return Conform(mpisafe, mpis[0], tmp_path)


def test_checker_is_scored_and_fails_nothing(conform, validate):
    options = conform.checker(f'case "$*" in *{MISMATCH}*|*{LEGAL}*) echo "BAD thing: here" >&2;; esac; exec "$@"')
    rows = conform([LEGAL, OTHER_LEGAL, MISMATCH, OTHER_MISMATCH], *options)
    assert {case: row["outcome"] for case, row in rows.items()} == {
        LEGAL: "false-alarm", OTHER_LEGAL: "pass", MISMATCH: "detected", OTHER_MISMATCH: "corrupted"}
    assert rows[MISMATCH]["detected_as"] == "BAD thing" and "BAD thing: here" in rows[MISMATCH]["output"]
    assert conform.result.returncode == 0
    assert "false alarms 1 of 2; recall 0.500 (1 of 2); F1 0.500" in conform.result.stdout
    validate(conform.document(), "conformance")
    again = conform.mpisafe(*shlex.split(rows[MISMATCH]["reproduce"])[1:], cwd=conform.directory)
    assert f"{MISMATCH} on {conform.mpi.name}, mine: detected" in again.stdout


def test_checker_may_be_the_launcher(conform):
    launcher_flags = ["--oversubscribe"] if conform.mpi.manifest["launcher_kind"] == "open-mpi" else []
    launcher = shlex.join([conform.mpi.launcher, *launcher_flags])
    options = conform.checker(f'{launcher} "$@"; echo BAD late', key="launcher")
    assert conform([MISMATCH], *options)[MISMATCH]["detected_as"] == "BAD late"


def test_repeats_expose_a_flaky_outcome(conform):
    rows = conform([LEGAL, OTHER_LEGAL], "--repeat", 3, *conform.checker('mkdir once 2>&- && echo BAD luck; exec "$@"'))
    assert (rows[LEGAL]["outcome"], rows[LEGAL]["flaky"]) == ("false-alarm", {"false-alarm": 1, "pass": 2})
    assert "flaky" not in rows[OTHER_LEGAL] and f"flaky: {LEGAL}" in conform.result.stdout


def test_killed_run_resumes_and_repeats_nothing(conform):
    # The first case outlasts the pause between two saves; the second stays until it is killed.
    options = conform.checker(f'''echo "$2" >> started
        [ -e go ] || case $2 in {LEGAL}) sleep 5;; *) touch stuck; exec sleep 100;; esac; exec "$@"''')
    with subprocess.Popen([conform.mpisafe.path, *conform.arguments([LEGAL, MISMATCH], *options)]) as process:
        while process.poll() is None and not (conform.directory / "stuck").exists():
            time.sleep(0.02)
        process.kill()
    assert conform.document()["complete"] is False
    (conform.directory / "go").touch()
    rows = conform([LEGAL, MISMATCH], "--resume", *options)
    assert (rows[LEGAL]["outcome"], rows[MISMATCH]["outcome"]) == ("pass", "corrupted")
    assert conform.document()["complete"] and (conform.directory / "started").read_text().count(LEGAL) == 2  # its ranks


def test_resume_keeps_rows_unless_settings_changed(conform):
    first = conform([MISMATCH, LEGAL], "--mode", "safe")
    assert conform([MISMATCH, LEGAL], "--mode", "safe", "--resume") == first
    assert f"with {len(first)} earlier" in conform.result.stderr
    conform([MISMATCH], "--mode", "safe", "--resume", "--repeat", 2)
    assert "with 0 earlier" in conform.result.stderr


def test_users_known_failures_hold_for_their_version(conform):
    options = conform.checker("exit 3")
    for version, status in (conform.mpi.manifest["version"], 0), ("Other 1.*", 1):
        (conform.directory / "known.toml").write_text(
            f"[[failure]]\nlibraries = ['{version}']\nmodes = ['*']\ncases = ['type']\noutcomes = ['launch-failed']\n"
            "reason = 'Ours.'\n")
        conform([LEGAL], *options, "--known-failures", conform.directory / "known.toml")
        assert conform.result.returncode == status


@pytest.mark.parametrize("text, cause", [
    ("", "no [checker.NAME]"),
    ("[checker]\nwrapper = ['env']\n", "line 2: expected [checker.NAME]"),
    ("[checker.a]\nwraper = ['env']\n", "line 2: unknown key 'wraper'"),
    ("[checker.a]\nwrapper = 'env -i'\npattern = 'x'\n", "must be a list"),
    ("[checker.a]\nwrapper = ['nonesuch']\npattern = 'x'\n", "'nonesuch' was not found"),
    ("[checker.a]\nwrapper = ['env']\npattern = '('\n", "not a valid regular expression"),
    ("[checker.a]\nwrapper = ['env']\npattern = 'x*'\n", "even an empty line"),
    ("[checker.a]\nwrapper = ['env']\npattern = 'Invalid\u00a0read'\n", "no-break space"),
    ("[checker.a]\nwrapper = ['env', 'A=1\u00a0B=2']\npattern = 'x'\n", "no-break space"),
    ("[checker.a]\nwrapper = ['env']\npattern = 'x'\npatience = '2'\n", "without quotes"),
    ("[checker.safe]\nwrapper = ['env']\npattern = 'x'\n", "'safe' already exists"),
])
def test_invalid_checker_file_names_cause(conform, text, cause):
    (conform.directory / "site.toml").write_text(text)
    result = conform.mpisafe(*conform.arguments([LEGAL], "--checkers", conform.directory / "site.toml"))
    assert result.returncode == 2 and cause in result.stderr and "site.toml" in result.stderr
