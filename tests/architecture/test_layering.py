"""The directories of each component form levels. A file may include only its own directory and lower levels."""
import os
import re
from pathlib import Path

import pytest

# For each component, its levels from the lowest to the highest. A level lists its directories, separated by spaces.
# A subdirectory belongs to its parent unless it is listed itself, and "." is the component's top directory.
LEVELS = {
    "safety/core": [
        "support",
        "platform config signature",
        "p2p collectives buffers groups reporting",
        "deadlock",
    ],
    "safety/layer": [
        "support",
        "mpi",
        "runtime",
        "transport",
        "objects",
        "validation progress groups",
        "requests",
        "receives",
        "completion",
        "p2p collectives object_free",
        "comm_create rma",
        "deadlock leaks buffer_types",
        "entry",
    ],
    "safety/typed": [
        "base",
        "types",
        "encodings",
        "wire",
        "header_elision",
        "engine",
        "transports",
        "collectives",
        "api",
        "include",
    ],
    "conformance": [
        "runner",
        "cases typed",
    ],
}

SOURCE_SUFFIXES = {".c", ".cpp", ".h", ".hpp"}


def find_listed_directory(file, listed_directories):
    """The innermost listed directory that contains `file`, a path relative to the component, or None."""
    candidates = list(file.parents)[:-1] or [file.parent]
    return next((str(directory) for directory in candidates if str(directory) in listed_directories), None)


def list_included_files(repository, file):
    """The repository's files that `file` includes, by a path relative to itself or to the repository."""
    names = re.findall(r'^\s*#\s*include\s*["<]([^">]+)[">]', file.read_text(), re.M)
    paths = (Path(os.path.normpath(base / name)) for name in names for base in (file.parent, repository))
    return [path for path in paths if path.is_file()]


def find_violations(repository, component, levels):
    root = repository / component
    level_of = {directory: index for index, level in enumerate(levels) for directory in level.split()}
    directory_of = {file: find_listed_directory(file.relative_to(root), level_of)
                    for file in sorted(root.rglob("*")) if file.suffix in SOURCE_SUFFIXES}
    violations = [f"{directory} is in the table but has no source file"
                  for directory in level_of if directory not in directory_of.values()]
    for file, directory in directory_of.items():
        name = file.relative_to(root)
        if directory is None:
            violations.append(f"{name} is in a directory that is missing from the table")
            continue
        for included in list_included_files(repository, file):
            other = directory_of.get(included)
            if other not in (None, directory) and level_of[other] >= level_of[directory]:
                relation = "the same" if level_of[other] == level_of[directory] else "a higher"
                violations.append(f"{name} includes {included.relative_to(root)}, of {relation} level")
    return violations


@pytest.mark.parametrize("component", LEVELS)
def test_component_includes_only_lower_levels(repository, component):
    violations = find_violations(repository, component, LEVELS[component])
    assert not violations, "\n".join(violations)


@pytest.mark.parametrize("file, text, expected", [
    ("top/new.cpp", '#include "part/low/a.hpp"\n#include "part/top/a.hpp"\n#include <vector>', []),
    ("top/nested/new.cpp", '#include "part/top/a.hpp"', []),
    ("low/new.cpp", '#include "part/top/a.hpp"', ["low/new.cpp includes top/a.hpp, of a higher level"]),
    ("low/new.cpp", '#include "../top/a.hpp"', ["low/new.cpp includes top/a.hpp, of a higher level"]),
    ("left/new.hpp", "#include <part/right/a.hpp>", ["left/new.hpp includes right/a.hpp, of the same level"]),
    ("extra/new.cpp", "", ["extra/new.cpp is in a directory that is missing from the table"]),
    ("new.cpp", "", ["new.cpp is in a directory that is missing from the table"]),
])
def test_checker_with_added_file_reports_its_violations(tmp_path, file, text, expected):
    files = {f"{directory}/a.hpp": "" for directory in ("low", "left", "right", "top")} | {file: text}
    for name, content in files.items():
        (tmp_path / "part" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "part" / name).write_text(content)
    assert find_violations(tmp_path, "part", ["low", "left right", "top"]) == expected


def test_checker_with_stale_table_entry_reports_it(tmp_path):
    assert find_violations(tmp_path, "part", ["removed"]) == ["removed is in the table but has no source file"]
