"""Debian's LAMMPS and HPC Challenge give the same results under the layer, and draw no error."""
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

LAMMPS_EXAMPLES = Path("/usr/share/lammps/examples")
HPCC_INPUT = Path(__file__).parent / "hpccmemf.txt"  # MiB for each rank


@pytest.fixture
def both_ways(mpis, tmp_path):
    def run(program, inputs, *arguments):
        """Runs two ranks on a copy of `inputs`, plain and then under the layer. Gives the two folders."""
        if not shutil.which(program) or not inputs:
            pytest.skip(f"{program} or its examples are not installed")
        libraries = subprocess.check_output(["ldd", shutil.which(program)], text=True)
        fitting = [mpi for mpi in mpis if Path(mpi.manifest["library"]).resolve() in
                   {Path(file).resolve() for file in re.findall(r"=> (/\S+)", libraries)}]
        if not fitting:
            pytest.skip(f"this build lacks the MPI of {program}")
        folders = [tmp_path / "plain", tmp_path / "safe"]
        for layer, folder in enumerate(folders):
            folder.mkdir()
            for file in inputs:
                shutil.copy(file, folder)
            result = fitting[0].launch(2, program, *arguments, layer=layer, cwd=folder, env={
                "MPISAFE_FINDINGS_DIR": str(folder), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
            assert result.returncode == 0 and "mpisafe: error" not in result.stderr, result.stderr
        events = [json.loads(line) for log in folders[1].glob("*.jsonl") for line in log.read_text().splitlines()]
        assert sum(event["checked"] for event in events if event["event"] == "finish") > 500
        return folders
    return run


@pytest.mark.parametrize("example", ["melt", "micelle"])
def test_lammps(both_ways, example):
    folders = both_ways("lmp", list((LAMMPS_EXAMPLES / example).glob(f"*.{example}*")), "-in", f"in.{example}")
    plain, safe = (re.findall(r"(?ms)^Step .*?^Loop time", (folder / "log.lammps").read_text()) for folder in folders)
    assert plain and plain == safe


def test_hpc_challenge(both_ways):
    reproducible = r"(?m)^(?:Success|Failure|HPL_RnormI|HPL_Xnorm1|PTRANS_residual|MPIFFT_maxErr|MPIRandom\w*Errors)=.*"
    plain, safe = (re.findall(reproducible, (folder / "hpccoutf.txt").read_text())
                   for folder in both_ways("hpcc", [HPCC_INPUT]))
    assert "Success=1" in plain and len(plain) > 5 and plain == safe
