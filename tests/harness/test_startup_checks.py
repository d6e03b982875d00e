"""A job that the layer cannot check never looks like one that passed."""
import json
from pathlib import Path

import pytest


@pytest.fixture
def startup(mpi):
    return mpi.compile(Path(__file__).parent / "programs" / "startup.c")


def test_layer_in_process_without_mpi_has_no_effect(mpisafe, mpi, tmp_path):
    probe = ["sh", "-c", 'trap "" HUP; grep -E "^(Sig[BIC]|Threads)" /proc/self/status; ls /proc/self/fd; exit 5']
    plain = mpisafe(*probe[1:], executable="sh")
    result = mpisafe("exec", "--mpi", mpi.name, "--findings-dir", tmp_path, *probe)
    assert (result.returncode, result.stdout, result.stderr) == (5, plain.stdout, "") and "SigCgt" in plain.stdout
    assert list(tmp_path.iterdir()) == []


def test_wrong_mpi_behind_a_script_is_named(run, other_mpi, startup):
    result, report = run("--mpi", other_mpi.name, "sh", "-c", f'"{startup}" sum')
    assert result.returncode == 1 and report["problem"].startswith("wrong MPI") and "--mpi" in result.stderr


@pytest.mark.parametrize("first_call", ["sum", "dup", "ibarrier"])
def test_job_with_uninterposed_rank_aborts_with_message(mpisafe, mpi, startup, first_call):
    result = mpi.launch(1, mpisafe.path, "exec", startup, first_call, ":", "-n", 1, startup, first_call)
    assert result.returncode != 0 and "only some ranks are under the layer" in result.stderr


def test_job_with_slow_rank_completes(mpisafe, mpi, startup, tmp_path):
    (tmp_path / "slow.c").write_text("""
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <unistd.h>
        int PMPI_Init(int* argc, char*** argv) {
            const int code = ((int (*)(int*, char***))dlsym(RTLD_NEXT, "PMPI_Init"))(argc, argv);
            sleep(3);
            return code;
        }""")
    slow = mpi.compile(tmp_path / "slow.c", "-shared", "-fPIC")
    checked = [mpisafe.path, "exec", "--stall-seconds", 0.5, startup, "sum"]
    result = mpi.launch(1, *checked, ":", "-n", 1, "env", f"LD_PRELOAD={slow}", *checked)
    assert (result.returncode, result.stdout) == (0, "sum 2\n") and "goes on waiting" in result.stderr


def test_run_without_communication_prints_note(run, startup):
    result, _ = run(startup, "idle")
    assert result.returncode == 0 and "only MPI_Finalize was checked" in result.stderr
    result, _ = run(startup, "sum")
    assert "4 calls checked, 0 unchecked" in result.stderr and "only MPI_Finalize" not in result.stderr


def test_run_fails_when_all_communication_went_unchecked(run, startup):
    result, report = run(startup, "unknown-communicator")
    assert (result.returncode, report["program_status"], report["checked"], report["unchecked"]) == (1, 0, 2, 2)
    assert report["problem"].startswith("nothing was checked but MPI_Finalize") and report["problem"] in result.stderr


def test_summary_with_only_finalize_in_spawned_rank_fails(mpisafe, tmp_path):
    for spawned in False, True:
        events = [{"event": "start", "rank": 0, "size": 1, "spawned": spawned},
                  {"event": "finish", "rank": 0, "checked": 1, "unchecked": 3}]
        (tmp_path / f"{spawned}.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    result = mpisafe("summary", tmp_path)
    assert result.returncode == 1 and "leave 6 calls unchecked" in result.stderr


def test_summary_without_checked_calls_fails(mpisafe, tmp_path):
    events = [{"event": "start", "rank": 0, "size": 1}, {"event": "finish", "rank": 0, "checked": 0, "unchecked": 9}]
    (tmp_path / "0.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    result = mpisafe("summary", tmp_path)
    assert result.returncode == 1 and "could check no call" in result.stderr


def test_sessions_work_and_are_checked_only_beside_mpi_init(run, mpi, startup):
    if "sessions" not in mpi.features:
        pytest.skip("the library has no sessions")
    result, report = run(startup, "session")
    assert (result.returncode, report["program_status"], result.stdout) == (1, 0, "sum 2\n")
    assert "calls in a session are unchecked" in result.stderr and "nothing was checked" in result.stderr
    result, report = run(startup, "session-too")
    assert (result.returncode, result.stdout, report["checked"], report["unchecked"]) == (0, "sum 2\n", 4, 0)


@pytest.mark.parametrize("way", ["connect", "spawn", "spawn under the layer"])
def test_other_jobs_work_and_are_declared_unchecked(run, mpisafe, mpi, startup, way):
    if mpi.manifest["launcher_kind"] != "open-mpi":
        pytest.skip("Debian's MPICH can neither spawn nor connect")
    under_layer = [mpisafe.path, "exec"] if "layer" in way else []
    result, report = run(startup, way.split()[0], *under_layer, startup, "child")
    assert (result.returncode, result.stdout) == (0, "sum 2\n" if way == "connect" else "sum 3\n"), result.stderr
    assert report["unchecked"] > 0 and report["findings"] == [] and "connected jobs are unchecked" in result.stderr
    assert report["checked"] > 2 + report["ranks_spawned"]  # the call that meets the other job is a checked collective
    assert report["ranks_spawned"] == (1 if under_layer else 0)
