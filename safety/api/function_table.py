"""Reads functions.toml, and expands each entry into its derived and large-count forms."""
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

TABLE_PATH = Path(__file__).with_name("functions.toml")
REQUEST_PARAMETER = "MPI_Request* request"
# For each derived form: the prefix of the verb, the suffix of the name, and the default `tail`.
FORMS = {
    "nonblocking": ("i", "", REQUEST_PARAMETER),
    "persistent": ("", "_init", REQUEST_PARAMETER),
    "request": ("r", "", REQUEST_PARAMETER),
    "split": ("", "_begin", ""),
}
MAX_EXPANSION_DEPTH = 10

Keys = dict[str, Any]


class TableError(Exception):
    pass


@dataclass(frozen=True)
class Function:
    """One C function, such as MPI_Isend_c."""
    base_name: str  # without _c
    is_large_count: bool
    keys: Keys

    @property
    def name(self) -> str:
        return self.base_name + ("_c" if self.is_large_count else "")

    @property
    def is_wrapped(self) -> bool:
        return bool(self.keys.get("call") or self.keys.get("defined_in"))

    @property
    def parameters(self) -> list[str]:
        return self.split_parameters("parameters") + self.split_parameters("tail")

    @property
    def arguments(self) -> list[str]:
        return [parameter.split()[-1] for parameter in self.parameters]

    def split_parameters(self, key: str) -> list[str]:
        return [parameter.strip() for parameter in self.expand(key, {}).split(",") if parameter]

    def get_value(self, key: str) -> str:
        """Returns the value of `key` with every $NAME replaced, or an empty string if the key is absent."""
        arguments = self.arguments or [""]
        leading = arguments[:len(self.split_parameters("parameters"))]
        return self.expand(key, {
            "name": f'"{self.base_name}"', "pmpi": f"P{self.name}", "first": arguments[0], "last": arguments[-1],
            "nonblocking_pmpi": f"P{derive_name(self.name, 'nonblocking')}", "arguments": ", ".join(arguments),
            "comm_first": ", ".join(leading[-1:] + leading[:-1])})

    def expand(self, key: str, built_in_values: dict[str, str]) -> str:
        text = self.keys.get(key, "")
        for _ in range(MAX_EXPANSION_DEPTH):
            if "$" not in text:
                return " ".join(text.split())
            try:
                text = Template(text).substitute(self.keys | built_in_values)
            except KeyError as error:
                raise TableError(f"{self.name}.{key} uses ${error.args[0]}, which is not defined") from None
        raise TableError(f"{self.name}.{key} uses a $NAME that refers to itself")


@dataclass(frozen=True)
class Table:
    functions: list[Function]
    conditions: dict[str, str]
    unwrapped_patterns: list[str]


def derive_name(name: str, form: str) -> str:
    prefix, suffix, _ = FORMS[form]
    if name.startswith("MPI_File_"):
        return f"MPI_File_{prefix}{name.removeprefix('MPI_File_')}{suffix}"
    return f"MPI_{(prefix + name.removeprefix('MPI_')).capitalize()}{suffix}"


def list_entries(section: Keys, abbreviations: Keys) -> Iterator[tuple[str, Keys]]:
    """Yields the name and keys of each function of `section`, and of its derived forms."""
    defaults = abbreviations | {key: value for key, value in section.items() if not key.startswith("MPI_")}
    for name in filter(re.compile("MPI_").match, section):
        keys = defaults | section[name]
        yield name, keys
        for form, (_, _, tail) in FORMS.items():
            if isinstance(keys.get(form), dict):
                yield derive_name(name, form), keys | {"tail": tail} | keys[form]


def validate_function(function: Function, conditions: dict[str, str]) -> None:
    keys = function.keys
    if "chapter" not in keys:
        raise TableError(f"{function.name} has no chapter")
    if function.is_wrapped == bool(keys.get("reason")):
        raise TableError(f"{function.name} needs either a wrapper (call or defined_in) or a reason")
    if "requires" in keys and keys["requires"] not in conditions:
        raise TableError(f"{function.name} requires {keys['requires']}, which is not in [conditions]")


def load_table(path: Path = TABLE_PATH) -> Table:
    document = tomllib.loads(path.read_text())
    small_types, large_types = ({name: types[index] for name, types in document["large_count_types"].items()}
                                for index in (0, 1))
    functions: dict[str, Function] = {}
    for section in document["section"]:
        for name, keys in list_entries(section, document["abbreviations"]):
            if name in functions:
                raise TableError(f"{name} is listed twice")
            small, large = Function(name, False, small_types | keys), Function(name, True, large_types | keys)
            validate_function(small, document["conditions"])
            functions[name] = small
            if small.parameters != large.parameters:
                functions[large.name] = large
    patterns = [f"MPI_{pattern}" for group in document["unwrapped"] for key, names in group.items()
                if key != "reason" for pattern in names.split()]
    return Table(list(functions.values()), document["conditions"], patterns)
