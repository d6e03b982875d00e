"""Launches typed-test, whose GoogleTest cases run on every rank."""
import re
from pathlib import Path

import pytest

LOOPBACK = {"UCX_NET_DEVICES": "lo"}


def list_test_groups():
    """Maps each source file's name to the patterns of its GoogleTest cases, so that no case can be left out."""
    groups = {}
    for source in sorted(Path(__file__).parent.glob("*_test.cpp")):
        cases = re.findall(r"^TEST(_[FP])?\((\w+),\s*(\w+)\)", source.read_text(), re.M)
        groups[source.stem.removesuffix("_test")] = [
            f"{{transport}}/{suite}.{name}/*" if kind == "_P" else f"{suite}.{name}" for kind, suite, name in cases]
    return groups


GROUPS = list_test_groups()
PER_TRANSPORT_PATTERNS = {group: selected for group, patterns in GROUPS.items()
                          if (selected := [pattern for pattern in patterns if "{transport}" in pattern])}


def launch(mpi, rank_count, *arguments, env=None, **options):
    return mpi.launch(rank_count, mpi.directory / "typed-test", *arguments, env=LOOPBACK | (env or {}), **options)


def assert_cases_pass(mpi, rank_count, patterns, transport="*", **options):
    gtest_filter = ":".join(patterns).format(transport=transport)
    result = launch(mpi, rank_count, "--gtest_brief=1", "--gtest_color=no", f"--gtest_filter={gtest_filter}", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    # The ranks' output interleaves, so the pattern must lie within one write.
    run_counts = [int(count) for count in re.findall(r"(\d+) tests? from \d+ test suites? ran", result.stdout)]
    assert len(run_counts) == rank_count and min(run_counts) >= len(patterns), result.stdout
    assert "UCX " not in result.stdout + result.stderr  # UCX's warnings, such as for leaked requests
    return result


def test_groups_include_every_gtest_case(one_mpi):
    listing = launch(one_mpi, 1, "--gtest_list_tests").stdout
    listed_names = set(re.findall(r"^  (\w+)", listing, re.M))
    assert listed_names == {re.search(r"\.(\w+)", pattern)[1] for patterns in GROUPS.values() for pattern in patterns}


@pytest.mark.parametrize("group", GROUPS)
def test_group_on_two_ranks_passes(mpi, group):
    assert_cases_pass(mpi, 2, GROUPS[group])


@pytest.mark.parametrize("group", GROUPS)
def test_group_under_layer_reports_no_findings(mpi, group, tmp_path):
    result = assert_cases_pass(mpi, 2, GROUPS[group], layer=True, env={"MPISAFE_FINDINGS_DIR": str(tmp_path)})
    events = "".join(log.read_text() for log in tmp_path.glob("*.jsonl"))
    assert events.count('"finish"') == 2 and '"finding"' not in events, result.stderr


@pytest.mark.parametrize("group", PER_TRANSPORT_PATTERNS)
@pytest.mark.parametrize("transport, env", [
    pytest.param("mpi", {}, id="mpi"),
    pytest.param("ucx", {"UCX_TLS": "sm,self"}, id="ucx-shared-memory"),
    pytest.param("ucx", {"UCX_TLS": "tcp,self"}, id="ucx-tcp"),
])
def test_group_on_five_ranks_passes(one_mpi, transport, env, group):
    assert_cases_pass(one_mpi, 5, PER_TRANSPORT_PATTERNS[group], transport, env=env)


def test_collectives_on_five_ranks_pass(one_mpi):
    assert_cases_pass(one_mpi, 5, GROUPS["collectives"])


@pytest.mark.parametrize("first_failure, expected_status", [(3, 3), (256, 255), (-9, 255)])
def test_run_with_different_return_values_exits_with_one_status(mpi, first_failure, expected_status):
    command = f'"{mpi.directory / "typed-test"}" {first_failure}; echo $?'
    assert mpi.launch(3, "sh", "-c", command).stdout.split() == [str(expected_status)] * 3


def test_run_with_uncaught_error_aborts_the_job(mpi):
    result = launch(mpi, 2, "throw")
    assert result.returncode != 0
    assert "rank 1: type mismatch: expected 1 x int32, but was sent 1 x float" in result.stderr


@pytest.mark.parametrize("layer", [False, True])
def test_communicator_destroyed_after_finalize_exits_cleanly(mpi, layer):
    result = launch(mpi, 2, "outlive-finalize", layer=layer)
    assert result.returncode == 0 and "mpisafe:" not in result.stderr, result.stdout + result.stderr
