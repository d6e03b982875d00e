"""Warn-only mode, suppressions, merged findings and the reports."""
import json
import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

SOURCE = Path(__file__).parent / "programs" / "erroneous_calls.c"
ERRONEOUS_CALLS = {"mistyped_message": "type-mismatch", "mistyped_request": "type-mismatch",
                   "mistyped_broadcast": "collective-mismatch.signature", "mistyped_put": "type-mismatch",
                   "mistyped_ibroadcast": "collective-mismatch.signature", "shared_buffer": "buffer-overlap",
                   "shared_persistent": "buffer-overlap", "truncated": "truncation",
                   "lone_broadcast": "collective-mismatch.call"}


@pytest.fixture
def erroneous_program(mpi):
    return mpi.compile(SOURCE)


@pytest.fixture
def any_program(mpis):
    return mpis[0].compile(SOURCE)


@pytest.fixture
def rules(tmp_path):
    def write(*tables):
        (tmp_path / "known.toml").write_text("".join(f"[[suppress]]\n{table}\n" for table in tables))
        return tmp_path / "known.toml"
    return write


def get_merged_counts(report):
    return [(merged["severity"], merged["check"], merged["count"], merged["ranks"]) for merged in report["merged"]]


def test_waived_errors_give_plain_mpi_output(run, mpi, erroneous_program, rules, validate, monkeypatch):
    monkeypatch.setenv("UCX_LOG_LEVEL", "error")  # it would print the lone broadcast, with the time
    plain = mpi.launch(2, erroneous_program, *ERRONEOUS_CALLS)
    assert plain.returncode == 0 and "mistyped_request: 20 21 22 23" in plain.stdout
    result, report = run("--warn-only", erroneous_program, *ERRONEOUS_CALLS)
    assert (result.returncode, result.stdout) == (0, plain.stdout), result.stderr
    assert sorted(finding["check"] for finding in report["findings"] if finding["downgraded"]) == sorted(
        ERRONEOUS_CALLS.values())
    assert ("warning", "type-mismatch", 100, [1]) in get_merged_counts(report) and "error[" not in result.stderr
    validate(report, "run")

    result, report = run("--suppressions", rules('file = "erroneous_calls.c"'), erroneous_program, *ERRONEOUS_CALLS)
    assert (result.returncode, result.stdout, report["findings"]) == (0, plain.stdout, []), result.stderr
    assert report["suppressed"] == 110 and "110 findings suppressed" in result.stderr


@pytest.mark.parametrize("rule, suppressed", [
    ('check = "type-mismatch"', ["type-mismatch"]),
    ('check = "collective-mismatch"', ["collective-mismatch.signature"]),
    ('check = "collective-mismatch.root"', []),
    ('function = "mistyped_*"', ["collective-mismatch.signature", "type-mismatch"]),
    ('function = "mistyped"', []),
    ('function = "MPI_Recv"', ["type-mismatch"]),
    ('function = "share_floats"', ["collective-mismatch.signature"]),  # on a rank that does not write the finding
    ('function = "leak"\ncheck = "stall"', []),
    ('check = "leak"\nreason = "freed at exit"', ["leak"]),
])
def test_suppression_rule_matches_only_named_findings(run, any_program, rules, rule, suppressed):
    _, report = run("--warn-only", "--suppressions", rules(rule), any_program, "mistyped_message", "mistyped_broadcast",
                    "leak")
    assert [check for severity, check, _, _ in get_merged_counts(report) if severity == "suppressed"] == suppressed
    assert len(report["findings"]) == 3 - len(suppressed)


@pytest.fixture(scope="module")
def project(mpis, tmp_path_factory):
    """project/bin/prog, compiled from the relative path src/halo.c, with the symbolic link link -> project."""
    directory = tmp_path_factory.mktemp("paths") / "project"
    for name in ("src", "bin"):
        (directory / name).mkdir(parents=True)
    directory.with_name("link").symlink_to(directory)
    shutil.copy(SOURCE, directory / "src/halo.c")
    subprocess.run([mpis[0].manifest["compiler"], "-g", "src/halo.c", "-o", "bin/prog"], cwd=directory, check=True)
    return directory


def is_suppressed(run, project, key, pattern, command=("./prog",)):
    line = next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1) if "MPI_Recv(data" in text)
    pattern = pattern.format(root=project.parent, line=line, next_line=line + 1)
    (project / "known.toml").write_text(f'[[suppress]]\n{key} = "{pattern}"')
    _, report = run("--warn-only", "--suppressions", "../known.toml", *command, "mistyped_message", cwd=project / "bin",
                    env={"HOME": str(project.parent), "PATH": f"{project / 'bin'}:{os.environ['PATH']}"})
    assert (report["suppressed"], report["warnings"]) in [(100, 0), (0, 1)]
    return report["suppressed"] > 0


@pytest.mark.parametrize("pattern, expected", [
    ("halo.c:{line}", True), ("halo.c:{next_line}", False), ("halo.c:{line}?", False), ("*.c:[0-9]*", True),
    ("src/halo.c:{line}", True), ("rc/halo.c", False), ("src/", True), ("./src/halo.c", True), ("./halo.c", False),
    ("{root}/project/src/halo.c:{line}", True), ("{root}/link/*", True), ("/src/halo.c", False), ("halo", False)])
def test_file_pattern_matches_by_name_path_and_line(run, project, pattern, expected):
    assert is_suppressed(run, project, "file", pattern) == expected


@pytest.mark.parametrize("pattern, expected", [
    ("{root}/project/*", True), ("{root}/project/bin", True), ("{root}/link/bin/prog", True), ("~/project/", True),
    ("./prog", True), ("./bin/*", True), ("../project/bin/prog", True), ("bin/prog", True), ("prog", True),
    ("{root}/proj", False), ("{root}/project/src/*", False), ("./src/*", False), ("bin", False)])
def test_library_pattern_matches_program_started_by_relative_path(run, project, pattern, expected):
    assert is_suppressed(run, project, "library", pattern) == expected


def test_library_pattern_matches_program_found_on_path(run, project):
    assert is_suppressed(run, project, "library", "{root}/project/bin/*", ("sh", "-c", 'cd / && prog "$0"'))


def test_library_suppression_under_exec_prints_count(mpisafe, mpi, rules, tmp_path):
    (tmp_path / "libold.so.1").symlink_to(mpi.compile(SOURCE, "-shared", "-fPIC"))
    subprocess.run(["cc", tmp_path / "libold.so.1", "-o", tmp_path / "app"], check=True)

    def launch(library):
        return mpi.launch(2, mpisafe.path, "exec", "sh", "-c", f'cd / && "{tmp_path}/app" mistyped_message',
                          env={"MPISAFE_SUPPRESSIONS": rules(f'library = "{library}"').name}, cwd=tmp_path)

    result = launch("libold")
    assert (result.returncode, result.stderr) == (0, "mpisafe: rank 1 suppressed 100 findings\n")
    result = launch("libnew")
    assert result.returncode != 0 and "error[type-mismatch]" in result.stderr


def test_suppressions_with_bare_preload_fail(mpis, any_program, rules):
    result = mpis[0].launch(1, any_program, layer=True, env={"MPISAFE_SUPPRESSIONS": str(rules('check = "leak"'))})
    assert result.returncode != 0 and "is read by `mpisafe run` and `mpisafe exec`" in result.stderr


@pytest.mark.parametrize("text, cause", [
    ('[[suppress]]\ncheck = "leaks"', "line 1: unknown check 'leaks'"),
    ('[[suppress]]\nfunctoin = "f"', "line 2: unknown key 'functoin'"),
    ('[[suppress]]\nreason = "all"', "needs a check"),
    ('[[suppress]]\ncheck = "leak"\nfunction = ""', "'function' is empty"),
    ('[[suppress]]\nfunction = "f "', "with a space"),
    ('[[suppress]]\nfile = "halo.c:40-50"', "is not FILE or FILE:LINE"),
    ('[[suppress]]\nfile = "halo.c:41:7"', "is not FILE or FILE:LINE"),
    ('[[suppress]]\nfile = "halo.c:41 in exchange()"', "is not FILE or FILE:LINE"),
    ('[[suppress]]\ncheck = ["leak"]', "must be a string"),
    ('[suppress]\ncheck = "leak"', "expected [[suppress]]"),
    ('[[supress]]\ncheck = "leak"', "unknown key 'supress'"),
    ('[[suppress]]\ncheck = leak', "line 2"),
    ('[[suppress]]\nfunction = "' + "f" * 200_000 + '"', "join some"),
], ids=lambda value: value[:40])
def test_bad_suppression_file_is_refused_before_the_program_starts(mpisafe, assert_user_error, tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    assert_user_error(mpisafe("exec", "--suppressions", tmp_path / "bad.toml", "true"), "bad.toml", cause)


def test_suppression_file_with_bom_and_crlf_gives_same_rules(mpisafe, mpis, rules):
    file = rules('check = "leak"', 'function = "f"')
    command = ("exec", "--mpi", mpis[0].name, "--suppressions", file, "printenv", "MPISAFE_SUPPRESSION_RULES")
    clean = mpisafe(*command).stdout
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert mpisafe(*command).stdout == clean and "leak" in clean


def test_warning_on_every_rank_is_printed_once(run, any_program):
    result, report = run(any_program, "high_tag")
    assert result.stderr.count("warning[tag-portability]") == 1 and "(2 times on ranks 0-1)" in result.stderr
    assert get_merged_counts(report) == [("warning", "tag-portability", 2, [0, 1])]


def test_both_reports_survive_an_abort(run, erroneous_program, rules, tmp_path):
    result, report = run("--junit", tmp_path / "junit.xml", "--suppressions", rules('function = "mistyped_message"'),
                         erroneous_program, "mistyped_message", "<&\x1b", "mistyped_request")
    assert result.returncode != 0 and (report["errors"], report["suppressed"], report["ranks_finished"]) == (1, 100, 0)
    assert report["checked"] >= 101 and f"at least {report['checked']} calls checked" in result.stderr
    suites = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (suites.get("tests"), suites.get("failures"), len(suites.findall(".//skipped"))) == ("3", "1", 1)
    assert report["findings"][0]["text"] in suites.find(".//failure").text


def test_summary_after_exec_merges_logs(mpisafe, mpis, any_program, tmp_path, validate):
    logs = tmp_path / "logs"
    logs.mkdir()
    result = mpisafe("summary", logs, "--junit", tmp_path / "junit.xml")
    assert result.returncode == 1 and "nothing was checked" in result.stderr
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("errors") == "1"

    mpis[0].launch(2, mpisafe.path, "exec", "--warn-only", "--findings-dir", logs, any_program, "mistyped_message")
    assert mpisafe("summary", logs, "--report", tmp_path / "report.json").returncode == 0
    report = json.loads((tmp_path / "report.json").read_text())
    validate(report, "run")
    assert get_merged_counts(report) == [("warning", "type-mismatch", 100, [1])] and report["checked"] == 102

    next(logs.glob("rank1-*")).unlink()
    result = mpisafe("summary", logs)
    assert result.returncode == 1 and "only 1 of a job's 2 ranks" in result.stderr
