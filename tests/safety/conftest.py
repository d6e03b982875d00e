"""job("legal", "scenario") runs a file of programs/ under the layer, for each MPI and each way between its ranks."""
import json
import tempfile
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
ROUTES = {
    "shared": {},
    "remote": {"MPISAFE_SHARED_MEMORY": "0"},
    "tcp": {"MPISAFE_SHARED_MEMORY": "0", "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"},
}


class Outcome:
    def __init__(self, process, folder):
        self.status, self.stdout, self.stderr = process.returncode, process.stdout, process.stderr
        events = [json.loads(line) for log in sorted(folder.glob("*.jsonl")) for line in log.read_text().splitlines()]
        self.findings = [event for event in events if event["event"] == "finding"]
        self.checks = [finding["check"] for finding in self.findings]
        self.labels = [f"{finding['severity']}[{finding['check']}]" for finding in self.findings]
        self.checked = sum(event["checked"] for event in events if event["event"] == "finish")
        self.unchecked = sum(event["unchecked"] for event in events if event["event"] == "finish")

    def finished(self):
        assert self.status == 0 and "finished" in self.stdout, self.stderr[-3000:]
        return self

    def all_checked(self):
        assert self.finished().checked > 0 and self.unchecked == 0, self.stderr[-3000:]
        return self

    def clean(self):
        assert not self.all_checked().findings and self.is_quiet(), self.stderr

    def is_quiet(self):
        return "mpisafe:" not in self.stderr


class Job:
    def __init__(self, mpi, route, folder):
        self.mpi, self.route, self.folder = mpi, route, folder

    def __call__(self, program, *arguments, ranks=2, layer=True, env=None, flags=()):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        env = {"MPISAFE_FINDINGS_DIR": str(folder), **ROUTES[self.route], **(env or {})}
        executable = self.mpi.compile(PROGRAMS / f"{program}.c", *flags)
        return Outcome(self.mpi.launch(ranks, executable, *arguments, layer=layer, env=env, cwd=folder), folder)


@pytest.fixture(params=ROUTES)
def job(request, mpi, tmp_path):
    if request.param == "tcp" and mpi.manifest["launcher_kind"] != "open-mpi":
        pytest.skip("only Open MPI is told to use TCP")
    return Job(mpi, request.param, tmp_path)


@pytest.fixture
def local_job(mpi, tmp_path):
    """For what does not depend on the way between the ranks."""
    return Job(mpi, "shared", tmp_path)


@pytest.fixture(scope="session")
def programs():
    return PROGRAMS
