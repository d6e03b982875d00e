"""The layer, the cases and the benchmarks on three hosts, over TCP."""
import json
import os
import re

import pytest

APART = "node1,node2,node3"
MIXED = "node1:2,node2:1,node3:2"
FULL = os.environ.get("MPISAFE_TEST_FULL") == "1"
TIMEOUT_SECONDS = 800 if FULL else 120


@pytest.fixture
def job(cluster, program, tmp_path):
    def run(hosts, ranks, name, *arguments):
        """Gives the process, and the checks that objected other than to a leak."""
        logs = tmp_path / "logs"
        result = cluster.mpisafe("run", "--hosts", hosts, "-n", ranks, "--findings-dir", logs, program(name),
                                 *arguments, cwd=tmp_path)
        events = [json.loads(line) for log in logs.glob("*.jsonl") for line in log.read_text().splitlines()]
        assert sum(event["event"] == "start" for event in events) == ranks, result.stderr
        return result, sorted(event["check"] for event in events if event.get("check", "leak") != "leak")
    return run


def test_hosts_option_places_ranks_and_forwards_settings(cluster, mpi):
    result = cluster.mpisafe("run", "--mpi", mpi.name, "--hosts", MIXED, "-n", 5, "--strict",
                             "sh", "-c", "echo $(hostname) $MPISAFE_STRICT")
    lines = sorted(map(str.split, result.stdout.splitlines()))
    assert [line[0] for line in lines] == ["node1", "node1", "node2", "node3", "node3"]
    assert all(len(line) == 2 for line in lines)


@pytest.mark.parametrize("hosts, ranks", [(APART, 3), (MIXED, 5)], ids=["apart", "mixed"])
def test_random_traffic_reports_exactly_the_injected_errors(cluster, job, hosts, ranks):
    before = cluster.get_sent_byte_counts()
    result, checks = job(hosts, ranks, "traffic", 4, 10, 1)
    assert "finished" in result.stdout and result.returncode == 1, result.stderr[-3000:]
    tallies = re.findall(r"tally \d+ (\d+) (\d+)", result.stdout)
    mismatches, truncations = (sum(map(int, column)) for column in zip(*tallies))
    assert min(mismatches, truncations) > 0
    assert checks == ["truncation"] * truncations + ["type-mismatch"] * mismatches
    assert all(sent - before[host] > 20_000 for host, sent in cluster.get_sent_byte_counts().items())


def test_report_does_not_wait_for_a_sleeping_sender(job):
    result, checks = job(APART, 2, "faulty", "sleeping_sender")
    assert "finished" in result.stdout and checks == ["type-mismatch"], result.stderr


def test_legal_program_across_hosts_reports_no_findings(job):
    result, checks = job(APART, 2, "legal", "backlog_of_changing_types")
    assert result.returncode == 0 and "finished" in result.stdout and not checks, result.stderr


def test_collective_mismatch_names_ranks_of_every_host(job):
    result, checks = job(MIXED, 4, "collective", "root")
    assert result.returncode != 0 and checks == ["collective-mismatch.root"]
    assert "ranks 0-2 passed root 0; rank 3 passed root 1" in result.stderr


def test_deadlock_across_hosts_is_proven(job):
    result, checks = job(MIXED, 5, "waits", "ring")
    assert result.returncode != 0 and checks == ["deadlock"] and "ranks 0-4 can never go on" in result.stderr


@pytest.mark.parametrize("hosts, families", [
    (APART, ["type/struct", "one-sided/range/put/legal"]),
    ("node1:2,node2,node3", ["collective/alltoallv"])], ids=["apart", "mixed"])
def test_conform_across_hosts_passes(cluster, mpi, results, tmp_path, hosts, families):
    filters = [] if FULL else [f"--filter={family}" for family in families]
    result = cluster.mpisafe("conform", "--mpi", mpi.name, "--hosts", hosts, "--mode", "safe", "--quick", *filters,
                             "--out", tmp_path, timeout=TIMEOUT_SECONDS)
    assert result.returncode == 0, result.stdout + result.stderr
    outcomes = [row["outcome"] for row in results(tmp_path / "conformance.json")]
    assert min(outcomes.count("pass"), outcomes.count("detected")) > 0


def test_bench_across_hosts_records_host_counts(cluster, mpi, results, validate, tmp_path):
    result = cluster.mpisafe("bench", "--mpi", mpi.name, "--hosts", APART, "--out", tmp_path, "--quick",
                             "--time-limit", 0.05, "--filter", "collective/allreduce/bytes:8")
    assert result.returncode == 0, result.stdout + result.stderr
    validate(json.loads((tmp_path / "bench.json").read_text()), "bench")
    assert {(row["ranks"], row["hosts"]) for row in results(tmp_path / "bench.json")} >= {(2, 2), (4, 3)}


@pytest.mark.parametrize("options, cause", [
    (["--hosts", "node1 node2"], "is not a valid host name"),
    (["--hosts=-x"], "is not a valid host name"),
    (["--launcher", "no-such-launcher"], "'no-such-launcher' was not found"),
    (["--launcher", " "], "--launcher needs a command"),
    (["--launcher", "true", "--hosts", "node1"], "takes the hosts")])
def test_invalid_hosts_or_launcher_fail(cluster, options, cause, tmp_path):
    result = cluster.mpisafe("conform", "--quick", "--out", tmp_path, *options)
    assert result.returncode == 2 and cause in result.stderr and result.stderr.count("\n") == 1, result.stderr
