#!/usr/bin/env python3
"""Runs generated legal MPI programs plain and under the layer, and compares their traces."""
import argparse
import difflib
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ.get("MPISAFE_BUILD", Path(__file__).resolve().parents[2] / "build")).resolve()
SEEDS_PER_LAUNCH = 10
MAX_DIFF_LINES = 30
MAX_OUTPUT_LINES = 15
# Open MPI starts faster when it does not probe for networks.
OPEN_MPI_SETTINGS = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "^ofi,uct,openib,tcp", "OMPI_MCA_osc": "^ucx",
                     "OMPI_MCA_mpi_yield_when_idle": "1"}


@dataclass(frozen=True)
class Configuration:
    thread_level: str
    uses_shared_memory: bool
    rank_count: int


CONFIGURATIONS = [Configuration(*values)
                  for values in itertools.product(["single", "multiple"], [True, False], [2, 3, 4])]


@dataclass
class LaunchResult:
    traces: dict[int, list[str]]  # by seed; the lines of all ranks
    finished_seeds: list[int]
    failure: str  # empty if the launch ended normally and without findings


def get_configuration(seed: int) -> Configuration:
    return CONFIGURATIONS[seed // SEEDS_PER_LAUNCH % len(CONFIGURATIONS)]


def get_program(mpi: str) -> Path:
    return BUILD / "tests/differential" / f"differential-{mpi}"


def read_traces(directory: Path) -> dict[int, list[str]]:
    traces: dict[int, list[str]] = {}
    for path in sorted(directory.glob("rank-*.trace")):
        for seed, text in re.findall(r"(?m)^seed (\d+)\n((?:(?!seed ).*\n)*)", path.read_text()):
            step = ""
            for line in text.splitlines():
                step = line.removeprefix("step ") if line.startswith("step ") else step
                traces.setdefault(int(seed), []).append(f"{path.stem} {step}: {line.strip()}")
    return traces


def describe_failure(report: dict, output: str, expects_layer: bool) -> str:
    # A stall warning is true whenever the machine is slow enough.
    findings = [finding["text"] for finding in report["merged"] if finding["check"] != "stall"]
    if findings:
        return "\n".join(findings)
    if report["program_status"] != 0:
        return "\n".join([f"exit status {report['program_status']} ",
                          *output.splitlines()[:MAX_OUTPUT_LINES]])
    if expects_layer and report["checked"] == 0:
        return "the layer checked no call"
    return ""


def launch_seeds(mpi: str, seeds: range, mode: str, timeout: int) -> LaunchResult:
    """`mode` is "layer", "plain", or the path of a library to preload in place of the layer."""
    configuration = get_configuration(seeds[0])
    # `mpisafe run` knows how to launch every library, so the other modes only replace its LD_PRELOAD.
    wrapper = [] if mode == "layer" else ["env", f"LD_PRELOAD={'' if mode == 'plain' else mode}"]
    environment = {**OPEN_MPI_SETTINGS, **os.environ}
    with tempfile.TemporaryDirectory(prefix="mpisafe-differential-") as name:
        report_path = Path(name) / "report.json"
        command = [BUILD / "bin/mpisafe", "run", "--mpi", mpi, "-n", configuration.rank_count, "--report", report_path,
                   "--shared-memory" if configuration.uses_shared_memory else "--no-shared-memory", "--", *wrapper,
                   get_program(mpi), name, seeds[0], len(seeds), configuration.thread_level, timeout]
        # The ranks time out by themselves. This limit is for a launcher that hangs.
        process = subprocess.run(["timeout", str(timeout * (len(seeds) + 2)), *map(str, command)], env=environment,
                                 text=True, errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                 stderr=subprocess.STDOUT)
        if report_path.exists():
            failure = describe_failure(json.loads(report_path.read_text()), process.stdout, mode == "layer")
        else:
            failure = f"mpisafe run wrote no report:\n{process.stdout}"
        traces = read_traces(Path(name))
    finished_seeds = [seed for seed in seeds
                      if sum(line.endswith(": end") for line in traces.get(seed, [])) == configuration.rank_count]
    if not failure and len(finished_seeds) < len(seeds):
        failure = f"the traces are incomplete:\n{process.stdout}"
    return LaunchResult(traces, finished_seeds, failure)


def run_seeds(mpi: str, seeds: range, mode: str, timeout: int) -> Iterator[tuple[list[str], str]]:
    """Yields each seed's trace and failure. A failure ends a launch, so the remaining seeds get another."""
    while seeds:
        result = launch_seeds(mpi, seeds, mode, timeout)
        finished_count = len(result.finished_seeds)
        if result.failure and finished_count == len(seeds) > 1:
            # A warning, or a failure in MPI_Finalize, names no seed. If no seed has it alone, the last one reports it.
            outcomes = [outcome for seed in seeds for outcome in run_seeds(mpi, range(seed, seed + 1), mode, timeout)]
            if not any(failure for _, failure in outcomes):
                outcomes[-1] = outcomes[-1][0], f"only after seeds {seeds[0]} to {seeds[-1]}: {result.failure}"
            yield from outcomes
            return
        passed_count = min(finished_count, len(seeds) - bool(result.failure))
        for seed in seeds[:passed_count]:
            yield result.traces[seed], ""
        if result.failure:
            trace = result.traces.get(seeds[passed_count], [])
            last_lines = {line.split()[0]: line.split(":")[0] for line in trace}
            yield trace, f"last steps: {', '.join(last_lines.values())}\n{result.failure}"
        seeds = seeds[passed_count + 1:]


def compare_seeds(mpi: str, seeds: range, mode: str, timeout: int) -> Iterator[tuple[int, str]]:
    """Yields each seed that fails, with the reason."""
    for _, group in itertools.groupby(seeds, lambda seed: seed // SEEDS_PER_LAUNCH):
        batch = list(group)
        with ThreadPoolExecutor() as pool:  # the two runs pause at the same time
            reference, candidate = pool.map(list, [run_seeds(mpi, range(batch[0], batch[-1] + 1), each_mode, timeout)
                                                   for each_mode in ("plain", mode)])
        for seed, (expected, plain_failure), (actual, failure) in zip(batch, reference, candidate, strict=True):
            if plain_failure:
                yield seed, f"the plain run failed; {plain_failure}"
            elif failure:
                yield seed, f"the {mode} run failed; {failure}"
            elif actual != expected:
                difference = difflib.unified_diff(expected, actual, "plain", mode, n=1, lineterm="")
                yield seed, "the traces differ\n" + "\n".join(itertools.islice(difference, MAX_DIFF_LINES))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--mpi", required=True, help="a library's name in `mpisafe list`")
    parser.add_argument("--first-seed", type=int, default=0, help="the first seed to run")
    parser.add_argument("--count", type=int, default=SEEDS_PER_LAUNCH * len(CONFIGURATIONS), help="number of seeds")
    parser.add_argument("--against", default="layer", help="what to compare with the plain run: layer, plain, "
                        "or the absolute path of a library to preload")
    parser.add_argument("--timeout", type=int, default=60, help="seconds after which one seed counts as hung")
    arguments = parser.parse_args()
    if arguments.first_seed < 0 or arguments.count < 1 or arguments.timeout < 1:
        parser.error("--first-seed must be at least 0, and --count and --timeout at least 1")
    if arguments.against not in ("layer", "plain") and not Path(arguments.against).is_file():
        parser.error(f"--against {arguments.against} is not layer, plain or a file")
    if not get_program(arguments.mpi).exists():
        parser.error(f"{get_program(arguments.mpi)} does not exist; configure with -DMPISAFE_TESTS=ON "
                     f"and build the target differential-{arguments.mpi}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    failure_count = 0
    for seed, reason in compare_seeds(arguments.mpi, seeds, arguments.against, arguments.timeout):
        failure_count += 1
        print(f"seed {seed}, {get_configuration(seed)}: {reason}\n"
              f"repeat with: {sys.argv[0]} --mpi {arguments.mpi} --against {arguments.against} "
              f"--first-seed {seed} --count 1\n", flush=True)
    print(f"{arguments.mpi}: {failure_count} of {len(seeds)} seeds failed")
    return 1 if failure_count else 0


if __name__ == "__main__":
    sys.exit(main())
