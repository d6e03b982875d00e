"""cluster   three hosts that are namespaces; cluster.run(command...) starts on a fourth, which runs no rank
slurm     the same, with Slurm on them
program   program("legal") builds one of the layer's test programs
"""
import importlib.util
import json
import os
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
specification = importlib.util.spec_from_file_location("network", HERE / "network.py")
network = importlib.util.module_from_spec(specification)
specification.loader.exec_module(network)


class Cluster(network.Network):
    def __init__(self, directory, run, command):
        super().__init__(directory)
        self.start, self.command = run, command
        shim = directory / "no_disconnect.so"
        assert run("cc", "-shared", "-fPIC", HERE / "no_disconnect.c", "-o", shim).returncode == 0
        self.environment = {
            "LD_PRELOAD": shim,
            "OMPI_MCA_plm_rsh_agent": self.remote_shell, "HYDRA_LAUNCHER": "rsh",
            "HYDRA_LAUNCHER_EXEC": self.remote_shell, "OMPI_MCA_pml": "ob1", "UCX_TLS": "self,tcp",
            "OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_odls_base_sigkill_timeout": "0",
            # Every host has this machine's /tmp, where Open MPI's daemons would remove each other's directories.
            "OMPI_MCA_orte_tmpdir_base": "/dev/shm"}

    def run(self, *command, cwd=None, env=None, timeout=120):
        # nsenter passes no signal on, so the time limit is kept inside.
        limited = self.wrap_for_head_node("timeout", "--foreground", "--kill-after=10", timeout, *command, cwd=cwd)
        result = self.start(*limited, env={**self.environment, **(env or {})}, timeout=None)
        assert result.returncode != 124, f"{command} ran for over {timeout} s:\n{result.stderr[-3000:]}"
        return result

    def mpisafe(self, *arguments, **options):
        return self.run(self.command, *arguments, **options)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, run_command, mpisafe):
    if not all(map(shutil.which, ["ip", "unshare", "nsenter"])):
        pytest.skip("needs iproute2 and util-linux")
    try:
        instance = Cluster(tmp_path_factory.mktemp("cluster"), run_command, mpisafe.path)
    except network.Unavailable as reason:
        pytest.skip(str(reason))
    yield instance
    instance.close()


@pytest.fixture(scope="module")
def slurm(cluster):
    if os.geteuid() != 0:
        pytest.skip("Slurm's daemons need root")
    if not all(map(shutil.which, ["munged", "slurmctld", "slurmd", "srun"])):
        pytest.skip("Slurm is not installed; tests/cluster/install-slurm.sh does that")
    started = cluster.run("bash", HERE / "slurm.sh", cluster.directory, *network.HOSTS)
    assert started.returncode == 0, started.stderr
    cluster.environment["SLURM_CONF"] = "/run/slurm/slurm.conf"
    return cluster


@pytest.fixture
def program(mpi):
    return lambda name: mpi.compile(next(HERE.parent.glob(f"*/programs/{name}.c")))


@pytest.fixture(scope="session")
def results():
    return lambda file: json.loads(file.read_text())["results"]
