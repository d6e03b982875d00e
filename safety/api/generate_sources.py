"""generate_sources.py OUTPUT_DIRECTORY: writes check.h and the layer's generated/*.inc files from functions.toml."""
import re
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

from function_table import TABLE_PATH, Function, Table, TableError, load_table

HEADER_TEMPLATE = Path(__file__).parents[1] / "include/mpisafe/check.h.in"
BANNER = "// Generated from safety/api/functions.toml. Do not edit.\n\n"

# Each Fortran argument is an address or a string's length, and MPI_Rget_accumulate has the most. Linux's calling
# conventions let a routine forward more arguments than it was given.
FORTRAN_ARGUMENTS = [f"a{index}" for index in range(1, 15)]
# For each value of the key `fortran`: the symbols' suffixes in Open MPI, and in MPICH, whose mpi_f08 passes a choice
# buffer by descriptor.
FORTRAN_SUFFIXES: dict[str, tuple[list[str], list[str]]] = {
    "plain": (["_", "_f08_"], ["_", "_f08_"]),
    "choice": (["_", "_f08_"], ["_", "_f08ts_", "_f08ts_large_"]),
    "legacy": (["_"], ["_"]),
    "none": ([], []),
}
# The parameter whose error handler a failed buffer check runs, in order of precedence.
SCOPE_PARAMETERS = {"MPI_Comm comm": "communicator", "MPI_Win win": "window", "MPI_File fh": "file",
                    "MPI_Datatype* newtype": "datatype"}


def add_condition(table: Table, function: Function, code: str, alternative: str = "") -> str:
    """Encloses `code` in the #if under which the library declares `function`."""
    condition = "large_count" if function.is_large_count else function.keys.get("requires")
    return f"#if {table.conditions[condition]}\n{code}{alternative}#endif\n" if condition else code


def format_definition(function: Function) -> str:
    attribute = "[[gnu::flatten]] " if function.keys.get("flatten") else ""
    bypass = function.get_value("bypass")
    return (f"{attribute}int {function.name}({', '.join(function.parameters)}) {{\n"
            + (f"    if ({bypass}) return {function.get_value('result')};\n" if bypass else "")
            + f"    return {function.get_value('call')};\n}}\n")


def format_c_wrapper(table: Table, function: Function) -> str:
    alternative = ""
    if "extension" in function.keys and not function.is_large_count:
        extension = replace(function, base_name=function.base_name.replace("MPI_", "MPIX_"))
        alternative = f"#elif defined({function.keys['extension']})\n{format_definition(extension)}"
    return add_condition(table, function, format_definition(function), alternative)


def format_fortran_entry(function: Function, suffix: str) -> str:
    symbol = function.name.lower() + suffix
    handler = function.keys.get("fortran_call", "forward_call")
    return (f"void {symbol}({', '.join(f'void* {argument}' for argument in FORTRAN_ARGUMENTS)}) {{\n"
            "    static constinit std::atomic<void*> address = nullptr;\n"
            f'    mpisafe::fortran::{handler}({{address, "{symbol}"}}, __builtin_return_address(0), '
            f"{', '.join(FORTRAN_ARGUMENTS)});\n}}\n")


def format_fortran_entries(function: Function) -> str:
    default = "choice" if any("void*" in parameter for parameter in function.parameters) else "plain"
    kind = function.keys.get("fortran", default)
    if kind not in FORTRAN_SUFFIXES:
        raise TableError(f"{function.name}.fortran is {kind}, which is not one of {', '.join(FORTRAN_SUFFIXES)}")
    open_mpi, mpich = ("".join(format_fortran_entry(function, suffix) for suffix in suffixes)
                       for suffixes in FORTRAN_SUFFIXES[kind])
    return mpich if open_mpi == mpich else f"#ifdef OPEN_MPI\n{open_mpi}#else\n{mpich}#endif\n"


def parse_buffers(function: Function) -> tuple[str, list[int]]:
    """Returns the rule of the key `buffers`, and the positions of its parameters, counted from 1."""
    value = function.get_value("buffers")
    match = re.fullmatch(r"(.+)\((.+)\)", value)
    if not match or not set(match[2].split(", ")) <= set(function.arguments):
        raise TableError(f"{function.name}.buffers is {value}, but must be RULE(PARAMETER, ...)")
    return match[1], [function.arguments.index(name) + 1 for name in match[2].split(", ")]


def format_trampoline(table: Table, function: Function) -> str:
    reversed_parameters = function.parameters[::-1]
    scope, index_from_end = next(((scope, reversed_parameters.index(parameter))
                                  for parameter, scope in SCOPE_PARAMETERS.items()
                                  if parameter in reversed_parameters), ("local", 0))
    scope = "collective" if function.keys.get("collective") else scope
    rule, name = parse_buffers(function)[0], function.name
    return add_condition(table, function, f'add<{name}, {rule}, Scope::{scope}, {index_from_end}>({name}, "{name}");\n')


def format_header_macro(function: Function) -> str:
    positions = "_".join(map(str, parse_buffers(function)[1]))
    return (f"#define {function.name}(...) "
            f"MPISAFE_CALL({function.name}, {len(function.parameters)}, {positions}, ## __VA_ARGS__)")


def generate_files(table: Table) -> dict[str, str]:
    with_buffers = [function for function in table.functions if function.keys.get("buffers")]
    return {
        "check.h": HEADER_TEMPLATE.read_text().replace("@CALL_MACROS@",
                                                       "\n".join(map(format_header_macro, with_buffers))),
        "generated/c_wrappers.inc": BANNER + "\n".join(
            format_c_wrapper(table, function) for function in table.functions if function.keys.get("call")),
        "generated/fortran_entries.inc": BANNER + "".join(
            format_fortran_entries(function) for function in table.functions
            if function.is_wrapped and not function.is_large_count),
        "generated/trampolines.inc": BANNER + "".join(format_trampoline(table, function) for function in with_buffers),
    }


def main(output_directory: Path) -> None:
    try:
        files = generate_files(load_table())
    except (TableError, tomllib.TOMLDecodeError) as error:
        sys.exit(f"{TABLE_PATH}: {error}")
    for name, text in files.items():
        path = output_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_text() != text:  # an unchanged file causes no recompilation
            path.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
