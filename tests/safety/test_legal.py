import re
import subprocess

import pytest


@pytest.mark.parametrize("env", [{}, {"THREADS": "1"}], ids=["single", "threads"])
def test_legal_programs_cannot_tell(job, env):
    job("legal", env=env).clean()


def test_device_memory_is_untouched_and_the_steady_state_allocates_nothing(job):
    job("watched", flags=["-rdynamic"]).clean()


def test_layer_exports_and_needs_nothing_foreign(mpi):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", mpi.layer], text=True).split()
    assert {"MPI_Send", "MPI_Comm_get_attr", "MPI_Attr_get"} <= set(symbols)
    assert ("MPI_Session_finalize" in symbols) == ("MPI_Session_init" in symbols)
    assert all(symbol.startswith(("MPI_", "MPIX_", "mpi_")) for symbol in set(symbols) - {"PMPI_Group_free"})
    needed = re.findall(r"NEEDED\s+(\S+)", subprocess.check_output(["objdump", "-p", mpi.layer], text=True))
    assert needed and all(re.match(r"libmpi|ld-|lib(c|m|dl|pthread|gcc_s|stdc\+\+)\.so", name) for name in needed)
