"""Shared memory and temporary files are the user's alone, and gone after a rank or the command itself is killed."""
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest


def is_private(path):
    return path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("victim", ["rank", "command"])
def test_private_and_gone_after_a_kill(mpi, mpisafe, repository, tmp_path, victim):
    program = mpi.compile(repository / "tests/endurance/programs/sleeper.c")
    with subprocess.Popen([mpisafe.path, "run", "-n", "2", program], stdout=subprocess.PIPE, text=True, umask=0,
                          env={**os.environ, "TMPDIR": str(tmp_path), "OMPI_MCA_pml": "ob1",
                               "OMPI_MCA_odls_base_sigkill_timeout": "0"}) as command:
        try:
            rank = int(command.stdout.readline())
            shared = [line.split(maxsplit=5) for line in Path(f"/proc/{rank}/maps").read_text().splitlines()
                      if line.split()[1] == "rw-s"]
            [(addresses, *_, name)] = [mapping for mapping in shared if "mpisafe" in mapping[-1].split("/")[-1]]
            assert name == "/memfd:mpisafe (deleted)"
            if os.geteuid() == 0:  # no one else may follow these links
                assert is_private(Path(f"/proc/{rank}/map_files/{addresses}"))
            logs = list(tmp_path.glob("*/*.jsonl"))
            assert len(logs) == 2 and all(map(is_private, [*tmp_path.iterdir(), *logs]))
            os.kill(rank if victim == "rank" else command.pid, signal.SIGKILL)
            command.communicate(timeout=60)
        finally:
            command.terminate()
    assert command.returncode != 0
    named = [Path(mapping[-1]) for mapping in shared if mapping[-1].startswith("/dev/shm/")]
    deadline = time.monotonic() + 30
    while (left := [*tmp_path.iterdir(), *filter(Path.exists, named)]) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not left
