"""`run` and `summary` on a full file system: a small tmpfs in a private mount namespace."""
import json
import shlex

import pytest

NAMESPACE = ["unshare", "--map-root-user", "--mount"]
CAUSE = "No space left on device"


@pytest.fixture
def run_on_full_disk(run_command, mpisafe, tmp_path):
    """Runs a shell script in which `full` has `free_pages` of space, and $mpisafe is the command."""
    if run_command(*NAMESPACE, "mount", "-t", "tmpfs", "none", tmp_path).returncode != 0:
        pytest.skip("cannot mount a tmpfs in a user namespace")

    def run_script(script, free_pages=0, mount_options="defaults"):
        setup = (f"mkdir full && mount -t tmpfs -o nr_blocks={free_pages + 1},{mount_options} none full && "
                 "echo >full/filler && ")
        return run_command(*NAMESPACE, "sh", "-c", setup + script, cwd=tmp_path, env={
            "mpisafe": str(mpisafe.path), "OMPI_MCA_pml": "ob1", "OMPI_MCA_orte_tmpdir_base": str(tmp_path)})
    return run_script


@pytest.fixture
def program(mpi, program_source):
    return shlex.quote(str(mpi.compile(program_source)))


@pytest.mark.parametrize("prefix", ["TMPDIR=$PWD/full $mpisafe run", "$mpisafe run --findings-dir full"])
@pytest.mark.parametrize("behavior, status", [("clean", 0), ("mismatch-ignored", 1)])
def test_run_on_full_disk_counts_findings(run_on_full_disk, program, tmp_path, prefix, behavior, status):
    result = run_on_full_disk(f"{prefix} -n 2 --report report.json {program} {behavior}")
    assert result.returncode == status and f"{CAUSE}; they were kept in memory" in result.stderr, result.stderr
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["errors"], report["ranks_finished"], report["problem"]) == (status, 2, None)


def test_run_without_free_inodes_counts_aborting_error(run_on_full_disk, program):
    # The root directory, the filler and the run's log directory take all three.
    result = run_on_full_disk(f"$mpisafe run --findings-dir full -n 2 {program} mismatch", mount_options="nr_inodes=3")
    assert result.returncode != 0 and "1 error and 0 warnings" in result.stderr and CAUSE in result.stderr


def test_run_with_disk_filling_midway_counts_each_finding_once(run_on_full_disk, mpis, tmp_path):
    source = tmp_path / "many.c"
    mismatch = """if (rank == 0) MPI_Send(&data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
                  else MPI_Recv(&data, 1, MPI_FLOAT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);\n"""
    source.write_text("#include <mpi.h>\nint main(void) { int rank, data = 0; MPI_Init(0, 0);\n"
                      f"MPI_Comm_rank(MPI_COMM_WORLD, &rank); {300 * mismatch} return MPI_Finalize(); }}")
    result = run_on_full_disk(f"$mpisafe run --warn-only --findings-dir full -n 2 '{mpis[0].compile(source)}'", 2)
    assert result.returncode == 0 and "0 errors and 300 warnings" in result.stderr and CAUSE in result.stderr


@pytest.mark.parametrize("behavior, status", [("clean", 2), ("mismatch-ignored", 1)])
def test_report_on_full_disk_keeps_status_and_other_report(run_on_full_disk, program, tmp_path, behavior, status):
    result = run_on_full_disk(f"$mpisafe run -n 2 --report full/report.json --junit junit.xml {program} {behavior}")
    assert result.returncode == status and "'full/report.json' was not written" in result.stderr
    assert CAUSE in result.stderr and (tmp_path / "junit.xml").exists()


def test_standard_error_on_full_disk_keeps_status_and_report(run_on_full_disk, program, tmp_path):
    result = run_on_full_disk(f"$mpisafe run -n 2 --report report.json {program} clean 2>full/errors")
    assert result.returncode == 0 and json.loads((tmp_path / "report.json").read_text())["ranks_finished"] == 2


def test_summary_of_incomplete_logs_fails_and_names_cause(run_on_full_disk, program):
    result = run_on_full_disk(f"$mpisafe exec --findings-dir full {program} idle && $mpisafe summary full")
    assert result.returncode == 1 and f"cannot write findings in 'full': {CAUSE}" in result.stderr
    assert "MPI_Init" not in result.stderr
