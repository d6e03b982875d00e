import re
import shutil
import sys
from pathlib import Path

import pytest

COMMANDS = ["list", "add", "remove", "all", "conform", "bench", "paper", "report", "compare", "run", "exec", "summary",
            "completion"]


def test_list_shows_each_mpi(mpisafe, mpi):
    line = next(line for line in mpisafe("list").stdout.splitlines() if line.split()[0] == mpi.name)
    assert mpi.launcher in line and re.search(r"\d+\.\d+", mpi.manifest["version"]) and mpi.manifest["version"] in line


def test_version_flag_prints_version(mpisafe):
    assert re.match(r"mpisafe \d+\.\d+\.\d+ ", mpisafe("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_the_manual_has_every_option(mpisafe, command, repository):
    result = mpisafe(command, "--help")
    assert result.returncode == 0 and f"mpisafe {command}" in result.stdout.split("Examples:")[1]
    manual = "".join(page.read_text() for page in (repository / "docs").glob("*.md"))
    options = set(re.findall(r"--[a-z][a-z-]+", result.stdout.split("Settings of the layer")[0]))
    assert [option for option in options if option not in manual] == []


@pytest.mark.parametrize("arguments, cause", [
    ([], "no command"),
    (["frobnicate"], "unknown command 'frobnicate'"),
    (["list", "--bogus"], "--bogus"),
    (["conform"], "--out"),
    (["conform", "--repeat", "0"], "--repeat"),
    (["add", "vendor"], "--prefix"),
    (["add", "../vendor", "--prefix", "/usr"], "is not a valid library name"),
    (["add", "vendor", "--prefix", "/gone"], "'/gone', is not a directory"),
    (["remove", "vendor"], "not an added library"),
    (["all", "--mpi", "nonesuch", "--out", "out"], "unknown MPI 'nonesuch'"),
    (["bench", "--mpi", "nonesuch", "--list"], "unknown MPI 'nonesuch'"),
    (["conform", "--list", "--filter", "nothing*"], "nothing*"),
    (["bench", "--list", "--filter", ""], "filter ''"),
    (["bench", "--out", "/dev/null/out"], "/dev/null/out"),
    (["run", "-n", "2"], "no program"),
    (["run", "true"], "--ranks"),
    (["run", "-n", "0", "true"], "-n"),
    (["run", "-n", "2", "./nonesuch"], "'./nonesuch' was not found"),
    (["exec", "/etc/passwd"], "not an executable"),
    (["exec", "--strict=maybe", "true"], "MPISAFE_STRICT"),
])
def test_invalid_arguments_print_one_error_and_write_nothing(mpisafe, assert_user_error, tmp_path, arguments, cause):
    assert_user_error(mpisafe(*arguments, cwd=tmp_path), cause)
    assert list(tmp_path.iterdir()) == []


def test_unreadable_setting_is_named(mpisafe, assert_user_error):
    assert_user_error(mpisafe("run", "-n", 2, "true", env={"MPISAFE_STRICT": "maybe"}), "MPISAFE_STRICT")


def test_python_without_the_packages_is_named(mpisafe, assert_user_error, tmp_path):
    assert_user_error(mpisafe("report", tmp_path, env={"MPISAFE_PYTHON": "false"}), "matplotlib")


def test_missing_mpi_is_named(mpisafe, mpi, assert_user_error, tmp_path):
    shutil.copytree(mpisafe.path.parent, tmp_path / "bin")

    def moved(*arguments):
        return mpisafe(*arguments, executable=tmp_path / "bin/mpisafe", cwd=tmp_path)

    assert_user_error(moved("list"), "no MPI library")
    manifest = tmp_path / "lib/mpisafe" / mpi.name / "mpi.json"
    manifest.parent.mkdir(parents=True)
    manifest.write_text((mpi.directory / "mpi.json").read_text().replace(mpi.launcher, "/gone/mpirun"))
    assert_user_error(moved("all", "--out", "out"), "/gone/mpirun")
    manifest.write_text("{")
    assert_user_error(moved("list"), "malformed")


def test_report_skips_python_without_packages_and_local_plots_module(mpisafe, mpis, tmp_path):
    case = mpisafe("conform", "--list").stdout.split()[0]
    mpisafe("conform", "--mpi", mpis[0].name, "--filter", case, "--out", tmp_path / "my results")
    (tmp_path / "plots.py").write_text("raise SystemExit(9)")
    (tmp_path / "python3").symlink_to(shutil.which("false"))
    path = f"{tmp_path}:{Path(sys.executable).parent}"
    result = mpisafe("report", "my results", "--out", "page", cwd=tmp_path, env={"PATH": path})
    assert result.returncode == 0, result.stderr
    assert case in (tmp_path / "page/report.html").read_text()


@pytest.mark.parametrize("line, expected", [
    ("co", ["compare", "completion", "conform"]),
    ("run --warn", ["--warn-only"]),
    ("run -n 4 --no-st", ["--no-strict"]),
    ("conform --resume --filt", ["--filter"]),
    ("exec ./halo --warn", []),
    ("run --report ''", []),  # left to the shell, which offers files
    ("bench --mpi ''", None),
])
def test_completion_offers_commands_options_and_mpis(mpisafe, line, expected):
    script = (f'source <("$0" completion bash); COMP_WORDS=("$0" {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); '
              '_mpisafe; echo "${COMPREPLY[@]}"')
    result = mpisafe("-c", script, mpisafe.path, executable="bash")
    if expected is None:
        expected = [line.split()[0] for line in mpisafe("list").stdout.splitlines()[1:]]
    assert (result.stdout.split(), result.stderr) == (expected, "")
