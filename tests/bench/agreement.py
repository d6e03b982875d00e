"""Compares mpisafe's plain times with NetPIPE's and the OSU micro-benchmarks'. Not part of the test suite."""

import argparse
import json
import random
import shlex
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

SIZES = [8, 4096, 65536, 524288]
SWEEP = f"""[[sweep]]
benchmarks = ["latency/basic", "latency/echo", "bandwidth/basic/window:64"]
sizes = {SIZES}
time_limit = 0.01"""


def run_command(command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          timeout=300).stdout


def parse_table(text):
    """Maps the first column to the second."""
    return {int(fields[0]): float(fields[1])
            for line in text.splitlines() if (fields := line.split()) and fields[0] != "#"}


class Tools:
    """Each method launches one tool, and returns microseconds for a message, by series and size."""

    def __init__(self, options, directory):
        self.options, self.directory = options, directory
        (directory / "sweep.toml").write_text(SWEEP)
        self.launch_command = []
        self.run_mpisafe()

    def run_mpisafe(self):
        run_command([self.options.mpisafe, "bench", "--mpi", self.options.mpi, "--sweep", self.directory / "sweep.toml",
                     "--out", self.directory])
        document = json.loads((self.directory / "bench.json").read_text())
        self.launch_command = shlex.split(document["environment"]["mpis"][0]["launch"]["timing"])[:-1]
        return {(row["benchmark"].rpartition("/")[0], row["bytes"]): row["plain_us"]["median"]
                for row in document["results"]}

    def run_osu(self, program, repeats, *flags):
        """The smallest size gets a separate launch, with enough iterations to warm up."""
        values = {}
        for sizes, count in ("8:8", 100 * repeats), (f"{SIZES[1]}:{SIZES[-1]}", repeats):
            values |= parse_table(run_command([*self.launch_command, self.options.osu / program, "-m", sizes,
                                               "-i", str(count), "-x", str(count // 4), *flags]))
        return values

    def run_osu_latency(self):
        return {("latency/basic", size): us for size, us in self.run_osu("osu_latency", 300).items()}

    def run_osu_bw(self, buffers="single"):
        rates = self.run_osu("osu_bw", 12, "-b", buffers)
        return {("bandwidth/basic/window:64", size): size / rate for size, rate in rates.items()}

    def run_osu_bw_multiple(self):
        return self.run_osu_bw("multiple")

    def run_netpipe(self):
        file = self.directory / "np.out"
        run_command([*self.launch_command, self.options.netpipe, "-l", "8", "-u", str(SIZES[-1]), "-p", "0",
                     "-n", "100", "-o", file])
        # Its times have too few digits; its rates are in 2^20 bits a second.
        return {(series, size): 8e6 * size / (rate * 2 ** 20) for size, rate in parse_table(file.read_text()).items()
                for series in ("latency/basic", "latency/echo")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mpisafe", default="build/bin/mpisafe")
    parser.add_argument("--mpi", default="openmpi")
    parser.add_argument("--netpipe", default="NPopenmpi", help="NetPIPE's program for that MPI")
    parser.add_argument("--osu", type=Path,
                        help="the directory of osu_latency and osu_bw, version 7, built for that MPI")
    parser.add_argument("--rounds", type=int, default=9, help="launches of each tool")
    options = parser.parse_args()

    names = ["mpisafe", "netpipe"] + ["osu_latency", "osu_bw", "osu_bw_multiple"] * bool(options.osu)
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as directory:
        tools = Tools(options, Path(directory))
        for number in range(options.rounds):
            for name in random.Random(number).sample(names, len(names)):
                for (series, size), microseconds in getattr(tools, f"run_{name}")().items():
                    times[series, name, size].append(microseconds)

    print(f"{'series':<27}{'tool':<17}{'bytes':>7}{'mpisafe':>10}{'tool':>10}  (us); ratio: median (quartiles)")
    for (series, name, size), tool_times in sorted(times.items()):
        if name != "mpisafe" and size in SIZES:
            own_times = times[series, "mpisafe", size]
            low, median, high = statistics.quantiles([a / b for a, b in zip(own_times, tool_times)], method="inclusive")
            print(f"{series:<27}{name:<17}{size:7}{statistics.median(own_times):10.3f}"
                  f"{statistics.median(tool_times):10.3f}  {median:.2f} ({low:.2f}-{high:.2f})")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        raise SystemExit(f"{shlex.join(map(str, error.cmd))} failed:\n{error.stderr}")
