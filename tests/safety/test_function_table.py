"""safety/api/functions.toml against each library's mpi.h, and the errors for an invalid table."""
import re
from fnmatch import fnmatchcase

import pytest

from safety.api.function_table import TABLE_PATH, TableError, load_table
from tests.conftest import run

TABLE = load_table()


def read_parameter_counts(mpi, directory):
    """Maps each function of the library's mpi.h to its number of parameters."""
    (directory / "empty.c").write_text("#include <mpi.h>\n")
    declarations = run(mpi.manifest["compiler"], "-E", directory / "empty.c").stdout
    counts = {name: 0 if parameters.strip() == "void" else parameters.count(",") + 1
              for name, parameters in re.findall(r"\bP(MPI_\w+)\s*\(([^)]*)\)", declarations)}
    assert len(counts) > 350
    return counts


def test_table_lists_each_declared_function_once(mpi, tmp_path):
    names = {function.name for function in TABLE.functions}
    for name in read_parameter_counts(mpi, tmp_path):
        is_unwrapped = any(fnmatchcase(name.removesuffix("_c"), pattern) for pattern in TABLE.unwrapped_patterns)
        assert (name in names) != is_unwrapped, f"{name} must be in either a [[section]] or [[unwrapped]]"


def test_table_parameter_counts_equal_the_declared_ones(mpi, tmp_path):
    """The compiler checks only wrappers. With a wrong count, check.h would silently leave a call unchecked."""
    declared = read_parameter_counts(mpi, tmp_path)
    listed = {function.name: len(function.parameters) for function in TABLE.functions if function.name in declared}
    assert listed == {name: declared[name] for name in listed}


def test_layer_exports_each_wrapped_function_that_is_declared(mpi, tmp_path):
    symbols = run("nm", "-D", "--defined-only", "-j", mpi.layer).stdout.split()
    expected = {function.name for function in TABLE.functions if function.is_wrapped}
    expected &= set(read_parameter_counts(mpi, tmp_path))
    assert {symbol for symbol in symbols if symbol.startswith("MPI_")} == expected


@pytest.mark.parametrize("entry, message", [
    ('MPI_Isend = { chapter = 3, call = "0" }', "MPI_Isend is listed twice"),
    ('MPI_New.call = "0"', "MPI_New has no chapter"),
    ("MPI_New.chapter = 3", "MPI_New needs either a wrapper"),
    ('MPI_New = { chapter = 3, call = "0", requires = "mpi_9" }', "MPI_New requires mpi_9"),
    ('MPI_New = { chapter = 3, call = "0", parameters = "$typo" }', r"MPI_New.parameters uses \$typo"),
    ('MPI_New = { chapter = 3, call = "0", parameters = "$parameters" }', "refers to itself")])
def test_table_with_invalid_entry_names_the_cause(tmp_path, entry, message):
    (tmp_path / "functions.toml").write_text(f"{TABLE_PATH.read_text()}\n[[section]]\n{entry}\n")
    with pytest.raises(TableError, match=message):
        load_table(tmp_path / "functions.toml")
