"""Every source and header compiles alone. A unity build would hide a missing #include.

To save time, only syntax is checked, and two kinds of file are skipped because another compilation proves them: a
source that the build compiles alone, and a header that a source includes before anything else.
"""
import json
import os
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

COMPONENTS = [
    "safety/typed",
    "conformance",
]


def read_compile_commands(build_directory):
    """Returns each source's compiler and flags, and the set of sources that are compiled in a unity file."""
    commands, unity_sources = {}, set()
    entries = json.loads((build_directory / "compile_commands.json").read_text())
    # The last entry of a source wins. MPICH implements a newer standard, so it enables more of the code.
    for entry in sorted(entries, key=lambda entry: "mpich.dir/" in entry["command"]):
        arguments = shlex.split(entry["command"])
        sources = [Path(entry["file"])]
        if sources[0].parent.name == "Unity":
            sources = [Path(name) for name in re.findall('#include "(.*)"', sources[0].read_text())]
            unity_sources.update(source.resolve() for source in sources)
        commands |= {source.resolve(): arguments[:arguments.index("-o")] for source in sources}
    return commands, unity_sources


def get_first_include(repository, source):
    match = re.search(r'^#include ["<](.+)[">]', source.read_text(), re.M)
    return repository / match[1] if match else None


def list_checks(repository, component, commands, unity_sources):
    """Maps each file to check to its command. A header uses that of the nearest source in the directory tree."""
    root = repository / component
    sources = sorted(source for source in commands if source.is_relative_to(root))
    proven_headers = {get_first_include(repository, source) for source in root.rglob("*.cpp")}
    checks = {source: commands[source] for source in sources if source in unity_sources}
    for header in sorted(set(root.rglob("*.hpp")) - proven_headers):
        nearest = max(sources, key=lambda source: len(Path(os.path.commonpath([source, header])).parts))
        checks[header] = commands[nearest]
    return checks


def check_syntax(file, command):
    """Returns the compiler's errors, or an empty string."""
    launcher = ["ccache"] if shutil.which("ccache") else []
    result = subprocess.run([*launcher, *command, "-fsyntax-only", "-w", "-x", "c++", "-c", str(file)],
                            capture_output=True, text=True, timeout=600)
    return "" if result.returncode == 0 else f"{file} does not compile alone:\n{result.stderr[:2000]}"


@pytest.fixture(scope="module")
def compile_commands(mpisafe):
    return read_compile_commands(mpisafe.path.parents[1])


@pytest.mark.parametrize("component", COMPONENTS)
def test_component_files_compile_alone(repository, compile_commands, component):
    checks = list_checks(repository, component, *compile_commands)
    assert checks
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        errors = [error for error in pool.map(check_syntax, checks, checks.values()) if error]
    assert not errors, "\n".join(errors)


def test_checker_with_missing_includes_reports_each_file(tmp_path, compile_commands):
    files = {"good.hpp": "#include <cstddef>\nextern std::size_t size;", "bad.hpp": "extern std::size_t size;",
             "good.cpp": '#include "part/good.hpp"', "bad.cpp": "std::size_t size;"}
    (tmp_path / "part").mkdir()
    for name, text in files.items():
        (tmp_path / "part" / name).write_text(text + "\n")
    compiler = next(command[0] for source, command in compile_commands[0].items() if source.suffix == ".cpp")
    commands = {source: [compiler, f"-I{tmp_path}"] for source in tmp_path.glob("part/*.cpp")}
    checks = list_checks(tmp_path, "part", commands, set(commands))
    assert {file.name for file, command in checks.items() if check_syntax(file, command)} == {"bad.hpp", "bad.cpp"}
