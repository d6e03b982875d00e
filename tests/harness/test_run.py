import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest


def test_clean_program_passes_on_its_own_mpi(run, mpi, mpi_program, validate):
    result, report = run("--", mpi_program, "clean")
    assert result.returncode == 0, result.stderr
    assert f"0 errors and 0 warnings on 2 ranks of {mpi.name}" in result.stderr
    assert report["findings"] == [] and report["checked"] > 0 and report["ranks_finished"] == 2
    validate(report, "run")
    validate(report["environment"], "environment")


@pytest.mark.parametrize("behavior", ["mismatch", "mismatch-ignored"])
def test_error_fails_the_run_even_if_the_program_ignores_it(run, mpi_program, behavior, validate):
    result, report = run(mpi_program, behavior)
    assert result.returncode == report["exit_status"] != 0
    assert (report["program_status"] == 0) == ("ignored" in behavior)
    assert [(finding["check"], finding["rank"]) for finding in report["findings"]] == [("type-mismatch", 1)]
    assert result.stderr.count("mpisafe: error[") <= 1
    assert "error type-mismatch: MPI_Recv at test_program.c:" in result.stderr
    validate(report, "run")


def test_warning_passes_unless_strict(run, mpi_program):
    result, report = run(mpi_program, "unportable")
    assert (result.returncode, report["warnings"], report["errors"]) == (0, 1, 0)
    result, report = run("--strict", mpi_program, "unportable-ignored")
    assert (result.returncode, report["warnings"], report["errors"]) == (1, 0, 1)
    assert "moved the earlier results" in result.stderr


def test_status_arguments_and_input_pass_through(run, mpi_program):
    arguments = ["--help", "-n", "two words", "", ":", "it's", "$HOME", "--"]
    result, _ = run(mpi_program, "echo-fail", *arguments, input="from stdin")
    assert "".join(f"[{argument}]" for argument in arguments) + "from stdin" in result.stdout
    assert result.returncode == 7


def test_worlds_of_size_one_are_an_error(run, mpisafe, mpi, mpi_program, other_mpi):
    # One MPI's launcher, and inside it the other's program under the layer that fits.
    result, report = run("--mpi", other_mpi.name, "env", "-u", "LD_PRELOAD", "-u", "LD_LIBRARY_PATH",
                         mpisafe.path, "exec", "--mpi", mpi.name, mpi_program, "idle")
    assert result.returncode == 1 and "world of size 1" in report["problem"]


def test_run_that_checked_nothing_fails(run, mpi):
    result, _ = run("--mpi", mpi.name, "true")
    assert result.returncode == 1 and "nothing was checked" in result.stderr


def test_contradicting_mpi_is_refused(mpisafe, mpi, mpi_program, other_mpi, assert_user_error):
    assert_user_error(mpisafe("run", "--mpi", other_mpi.name, "-n", 2, mpi_program), f"built with {mpi.name}")


def test_earlier_logs_are_kept_but_not_counted(mpisafe, mpi_program, tmp_path):
    command = ("run", "-np", 2, "--findings-dir", "logs", mpi_program)
    assert mpisafe(*command, "mismatch-ignored", cwd=tmp_path).returncode == 1
    assert mpisafe(*command, "clean", cwd=tmp_path).returncode == 0
    assert "".join(log.read_text() for log in (tmp_path / "logs").iterdir()).count('"start"') == 4


def read_status_field(pid, name):
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return None
    return next(line.split()[1] for line in lines if line.startswith(name))


def list_ancestors(pid, below):
    """The chain from a rank up to, but without, the process `below`."""
    return [] if pid == below else [pid, *list_ancestors(int(read_status_field(pid, "PPid")), below)]


def wait_until_exited(pids):
    for _ in range(600):
        if all(read_status_field(pid, "State") in (None, "Z") for pid in pids):
            return
        time.sleep(0.05)
    pytest.fail(f"some of {pids} were left behind")


@pytest.fixture
def waiting_job(mpisafe, mpi_program, tmp_path):
    """A job whose ranks ignore polite signals, and the processes from each rank up to the supervisor."""
    def restore_ctrl_c():  # a shell ignores it in background jobs
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [mpisafe.path, "run", "-n", "2", "--report", tmp_path / "report.json", mpi_program,
               "mismatch-ignored-wait"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True,
                          env={**os.environ, "TMPDIR": str(tmp_path)}, preexec_fn=restore_ctrl_c) as job:
        yield job, [list_ancestors(int(job.stdout.readline()), job.pid) for _ in range(2)]
        job.terminate()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interruption_ends_the_ranks_and_keeps_the_findings(waiting_job, number, tmp_path):
    job, chains = waiting_job
    job.send_signal(number)
    assert job.wait(60) == -number
    assert [pid for chain in chains for pid in chain if read_status_field(pid, "State")] == []
    assert json.loads((tmp_path / "report.json").read_text())["errors"] == 1
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]


@pytest.mark.parametrize("victim", ["launcher", "group"])
def test_sigkill_leaves_no_rank(waiting_job, victim):
    job, chains = waiting_job
    if victim == "launcher":
        os.kill(chains[0][-2], signal.SIGKILL)
    else:
        os.killpg(job.pid, signal.SIGKILL)
    assert job.wait(60) in (-signal.SIGKILL, 128 + signal.SIGKILL)
    wait_until_exited(chains[0] + chains[1])


def test_user_signal_reaches_the_ranks(waiting_job, tmp_path):
    job, _ = waiting_job
    job.send_signal(signal.SIGUSR1)
    job.wait(90)
    assert json.loads((tmp_path / "report.json").read_text())["program_status"] == 0


@pytest.mark.parametrize("code, status", [(0, 0), (42, 42), (256, 1), (-256, 1)])
def test_whole_abort_code_is_reported_and_only_zero_is_success(mpisafe, mpi_program, tmp_path, validate, code, status):
    result = mpisafe("run", "-n", 2, "--report", tmp_path / "run.json", mpi_program, "abort", code)
    assert result.returncode == status and f"rank 1 called MPI_Abort with code {code}\n" in result.stderr
    report = json.loads((tmp_path / "run.json").read_text())
    validate(report, "run")
    assert report["aborts"] == [{"rank": 1, "code": code}]
