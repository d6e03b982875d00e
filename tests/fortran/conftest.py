"""fortran.compile("calls", "F08") builds a file of programs/, and fortran.launch(program) runs it under the layer."""
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"


class Outcome:
    def __init__(self, process, folder):
        self.status, self.stdout, self.stderr = process.returncode, process.stdout, process.stderr
        events = [json.loads(line) for log in folder.glob("*.jsonl") for line in log.read_text().splitlines()]
        self.findings = [event for event in events if event["event"] == "finding"]
        self.places = {(finding["check"].split(".")[0], finding["location"].split()[0]) for finding in self.findings}
        self.counts = sorted((event["rank"], event["checked"], event["unchecked"])
                             for event in events if event["event"] == "finish")

    def finished(self):
        assert self.status == 0 and self.stdout.count("finished") == 2, self.stdout + self.stderr
        assert self.stderr.count("mpisafe:") == len(self.findings), self.stderr
        assert [checked > 0 and unchecked == 0 for _, checked, unchecked in self.counts] == [True, True]
        return self


class Fortran:
    def __init__(self, mpi):
        self.mpi = mpi
        wrapper = Path(mpi.manifest["compiler"])
        self.compiler = wrapper.with_name(wrapper.name.replace("mpicc", "mpif90"))
        if self.compiler == wrapper or not shutil.which(self.compiler):
            pytest.skip(f"there is no mpif90 beside {wrapper}")

    def compile(self, name, binding, *flags):
        folder = self.mpi.temporary_directory / f"{name}-{binding}-{abs(hash(flags))}"
        if not (folder / name).exists():
            folder.mkdir(exist_ok=True)
            subprocess.run([self.compiler, "-g", "-w", "-fallow-argument-mismatch", "-ffree-line-length-none",
                            f"-D{binding}", PROGRAMS / f"{name}.F90", "-o", name, *flags], cwd=folder, check=True)
        return folder / name

    def compile_c(self, name, *flags):
        return self.mpi.compile(PROGRAMS / f"{name}.c", *flags)

    def launch(self, *command):
        folder = Path(tempfile.mkdtemp(dir=self.mpi.temporary_directory))
        env = {"MPISAFE_FINDINGS_DIR": str(folder)}
        return Outcome(self.mpi.launch(2, *command, layer=True, env=env, cwd=folder), folder)

    @staticmethod
    def marked(name, routine):
        """The checks and places of the comments "finds CHECK" in one routine."""
        places, current = set(), None
        for number, line in enumerate((PROGRAMS / f"{name}.F90").read_text().splitlines(), 1):
            if start := re.match(r" *subroutine (\w+)", line):
                current = start[1]
            if (mark := re.search(r"! finds (\S+)", line)) and current == routine:
                places.add((mark[1], f"{name}.F90:{number}"))
        assert places
        return places


@pytest.fixture
def fortran(mpi):
    return Fortran(mpi)


@pytest.fixture(params=["HEADER", "MODULE", "F08"])
def binding(request):
    return request.param
