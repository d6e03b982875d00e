import json

import pytest


def case(outcome, name="type/one", mpi="mpich"):
    return {"case": name, "mpi": mpi, "mode": "safe", "outcome": outcome}


def timing(ratio=1.0, plain=1.0, spread=0.01, **fields):
    def estimate(median):
        return {"median": median, "low": median * (1 - spread), "high": median * (1 + spread)}
    return {"benchmark": "latency/basic/bytes:8", "mpi": "mpich", "transport": "default", "ranks": 2,
            "ratio": estimate(ratio), "plain_us": estimate(plain), **fields}


@pytest.fixture
def compare(mpisafe, tmp_path):
    def run(old_rows, new_rows, *options):
        for directory, rows in (("old", old_rows), ("new", new_rows)):
            (tmp_path / directory).mkdir(exist_ok=True)
            file = tmp_path / directory / ("conformance.json" if "case" in rows[0] else "bench.json")
            file.write_text(json.dumps({"format": 1, "results": rows}, indent=1), encoding="utf-8-sig", newline="\r\n")
        return mpisafe("compare", "old", "new", *options, cwd=tmp_path)
    return run


@pytest.mark.parametrize("old, new, options, trend", [
    (case("pass"), case("pass"), [], None),
    (case("pass"), case("false-alarm"), [], "regression"),
    (case("detected"), case("silent"), [], "regression"),
    (case("detected"), case("unsupported"), [], "regression"),
    (case("silent"), case("launch-failed"), [], "regression"),
    (case("hang"), case("detected"), [], "improvement"),
    (case("silent"), case("crash"), [], "changed"),
    (timing(), timing(ratio=1.5), [], "regression"),
    (timing(ratio=1.5), timing(), [], "improvement"),
    (timing(), timing(ratio=1.5, spread=0.4), [], None),
    (timing(), timing(ratio=1.05), [], None),
    (timing(), timing(ratio=1.05), ["--margin", "0"], "regression"),
    (timing(), timing(ratio=1.5, oversubscribed=True), [], "changed"),
    (timing(), timing(ratio=1.5, flags=["cores-shared"]), [], "changed"),
    (timing(), timing(ratio=1.2, flags=["control-drifted"], control=timing(1.1)["ratio"]), [], None),
    (timing(), timing(ratio=1.5, flags=["control-drifted"], control=timing(1.1)["ratio"]), [], "regression"),
    (timing(), timing(plain=3), [], "changed"),
    (timing(), timing(plain=3), ["--plain-times"], "regression"),
])
def test_compare_changed_row_gives_expected_trend(compare, old, new, options, trend):
    result = compare([old], [new], *options)
    assert [line.split()[0] for line in result.stdout.splitlines()[:-1]] == ([trend] if trend else [])
    assert result.returncode == (trend == "regression")


@pytest.mark.parametrize("ratio, status", [(1.3, 0), (4.0, 1)])
def test_ratio_that_rose_only_because_plain_got_faster_is_no_regression(compare, ratio, status):
    assert compare([timing(ratio=1.1, plain=0.4)], [timing(ratio=ratio, plain=0.15)]).returncode == status


def test_compare_unpaired_rows_are_counted(compare):
    result = compare([case("pass"), case("pass", "type/two")], [case("pass")])
    assert result.returncode == 0 and "1 only in the old run" in result.stdout


def test_single_libraries_are_paired_whatever_their_names(compare):
    result = compare([case("pass", mpi="mpich4")], [case("violation", mpi="mpich5")])
    assert result.returncode == 1 and "comparing mpich4 with mpich5" in result.stdout


def test_runs_with_nothing_in_common_are_refused(compare, assert_user_error):
    assert_user_error(compare([case("pass")], [timing()]), "in common")


@pytest.mark.parametrize("content, cause", [
    ("", "malformed"), ('{"format": 1, "results": [{"ca', "malformed"), ("[]", "not an mpisafe result"),
    ('{"format": 2, "results": []}', "newer"), ('{"format": 1}', "results"), ('{"format": 1e999}', "malformed"),
    ('{"format": 1, "results": [3]}', "result 1"), ('{"format": 1, "results": [{"case": "a/b"}]}', "result 1"),
])
def test_compare_malformed_file_is_named(mpisafe, assert_user_error, tmp_path, content, cause):
    (tmp_path / "bench.json").write_text(content)
    assert_user_error(mpisafe("compare", tmp_path, tmp_path), "bench.json", cause)


def test_missing_results_are_named(mpisafe, assert_user_error, tmp_path):
    assert_user_error(mpisafe("compare", tmp_path, tmp_path), "neither")
    assert_user_error(mpisafe("compare", tmp_path / "gone", tmp_path), "gone")


def test_outcome_that_the_old_run_also_had_is_no_regression(compare):
    old = case("detected") | {"flaky": {"detected": 2, "silent": 1}}
    assert compare([old], [case("silent")]).returncode == 0
    assert compare([old], [case("hang")]).returncode == 1


def test_two_releases_in_one_run_are_compared_by_name(compare, assert_user_error):
    rows = [case("pass", mpi="old"), case("violation", mpi="new")]
    assert compare(rows, rows).returncode == 0
    result = compare(rows, rows, "--old-mpi", "old", "--new-mpi", "new")
    assert result.returncode == 1 and "pass -> violation" in result.stdout
    assert_user_error(compare(rows, rows, "--old-mpi", "older"), "no MPI 'older'")
