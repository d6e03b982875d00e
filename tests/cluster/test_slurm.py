"""A real Slurm, with allocations of one node and of several."""
import pytest


@pytest.fixture
def srun(mpi):
    return ["srun", "--kill-on-bad-exit", "--mpi=pmix" if mpi.manifest["launcher_kind"] == "open-mpi" else "--mpi=pmi2"]


def test_exec_under_srun(slurm, srun, program, mpisafe):
    job = [*srun, "--nodes=1", "--overcommit", "-n", 2, mpisafe.path, "exec", program("test_program")]
    clean = slurm.run(*job, "clean")
    assert clean.returncode == 0 and "error" not in clean.stderr, clean.stderr
    wrong = slurm.run(*job, "mismatch")
    assert wrong.returncode != 0 and "error[type-mismatch]: rank 1 received 4 x MPI_FLOAT" in wrong.stderr


@pytest.mark.parametrize("launcher", [["--launcher", "srun"], []], ids=["srun", "own-launcher"])
def test_run_inside_an_allocation(slurm, program, mpisafe, launcher, tmp_path):
    result = slurm.run("salloc", "--nodes=3", "--exclusive", mpisafe.path, "run", *launcher, "-n", 4,
                       "--report", "report.json", program("collective"), "root", cwd=tmp_path)
    assert result.returncode != 0, result.stderr
    assert "ranks 0-2 passed root 0; rank 3 passed root 1" in (tmp_path / "report.json").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]


def test_cases_through_srun_with_more_ranks_than_processors(slurm, mpi, mpisafe, results, tmp_path):
    result = slurm.run("salloc", "--nodes=1", "--ntasks=1", mpisafe.path, "conform", "--launcher", "srun",
                       "--mpi", mpi.name, "--mode", "safe", "--quick", "--filter", "collective/bcast",
                       "--out", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert {row["outcome"] for row in results(tmp_path / "conformance.json")} == {"pass", "detected"}
    steps = slurm.run("squeue", "--steps", "--noheader", "--format=%j").stdout.split()
    assert set(steps) <= {"orted", "hydra_pmi_proxy"}  # those of an earlier test's launcher may linger


def test_example_batch_script(slurm, mpis, mpisafe, repository, results, tmp_path):
    submitted = slurm.run("sbatch", "--parsable", "--output=log", repository / "docs/examples/sweep.sbatch",
                          "--mpi", mpis[0].name, "--quick", "--filter", "latency/basic/bytes:8", "--time-limit", 0.05,
                          env={"MPISAFE": mpisafe.path}, cwd=tmp_path)
    assert submitted.returncode == 0, submitted.stderr
    slurm.run("sh", "-c", 'while [ "$(squeue --noheader)" ]; do sleep 0.2; done')  # sbatch --wait naps for long
    assert "For the figures" in (tmp_path / "log").read_text()
    sweep = tmp_path / f"sweep-{submitted.stdout.strip()}"
    for directory, hosts in [("one-node", 1), ("two-nodes", 2)]:
        assert {row["hosts"] for row in results(sweep / directory / "bench.json")} == {hosts}
