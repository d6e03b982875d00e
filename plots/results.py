"""Reads result directories, and checks each file against its schema."""

import json
import math
import shlex
import textwrap
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import jsonschema

SCHEMAS = Path(__file__).resolve().parent.parent / "results"

Row = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)


class ResultError(Exception):
    """The text is one sentence for the user."""


@dataclass
class ResultFile:
    path: Path
    content: dict[str, Any]


@dataclass
class Results:
    """Every row gains `library`: its MPI's name, and its run's too when there are several runs."""

    files: list[ResultFile] = field(default_factory=list)
    bench: list[Row] = field(default_factory=list)
    groups: list[Row] = field(default_factory=list)  # the rows of bench.json that have members
    typed: list[Row] = field(default_factory=list)  # those that have a method
    checkers: list[Row] = field(default_factory=list)  # those whose safe variant is an external checker
    growth: list[Row] = field(default_factory=list)
    conformance: list[Row] = field(default_factory=list)
    scores: dict[tuple[str, str], Row] = field(default_factory=dict)  # by library and mode


def load_results(directories: list[Path]) -> Results:
    directories = list({directory.resolve(): directory for directory in directories}.values())
    names = [directory.resolve().name for directory in directories]
    if len(set(names)) < len(names):
        names = [str(directory) for directory in directories]

    results = Results()
    for directory, name in zip(directories, names):
        if not directory.is_dir():
            raise ResultError(f"{directory} {'is not a directory' if directory.exists() else 'does not exist'}")
        files_before = len(results.files)
        for kind, rows in ("conformance", results.conformance), ("bench", results.bench):
            path = directory / f"{kind}.json"
            if not path.exists():
                continue
            content = read_validated(path)
            results.files.append(ResultFile(Path(name, path.name), content))
            run = f" ({name})" if len(directories) > 1 else ""
            try:
                stored_rows = whole_rows(content) if kind == "conformance" else content["results"]
            except LookupError as error:
                raise ResultError(f"{path} is corrupt: a row refers to a missing case, column or detail") from error
            for row in stored_rows:
                lists_by_key = {"members": results.groups, "method": results.typed, "checker": results.checkers}
                destination = next((target for key, target in lists_by_key.items()
                                    if kind == "bench" and key in row), rows)
                destination.append(row | {"library": row["mpi"] + run})
            if kind == "bench":
                results.growth += [fit | {"library": fit["mpi"] + run} for fit in content.get("growth", [])]
            results.scores |= {(column["mpi"] + run, column["mode"]): column for column in content.get("columns", [])}
        if len(results.files) == files_before:
            raise ResultError(f"{directory} contains neither bench.json nor conformance.json")
    return results


def whole_rows(content: dict[str, Any]) -> list[Row]:
    """The rows of a conformance.json, each with what the file stores once for many of them."""
    commands = {(column["mpi"], column["mode"]): column["reproduce"] for column in content.get("columns", [])}
    rows = []
    for stored_row in content["results"]:
        row = dict(stored_row)
        if "details" in row:
            row |= content["details"][row.pop("details")]
        if "purpose" not in row:
            row |= content["cases"][row["case"]]
        if "reproduce" not in row:
            filters = "".join(f" --filter {shlex.quote(case)}" for case in [*row.get("after", []), row["case"]])
            row["reproduce"] = commands[row["mpi"], row["mode"]] + filters
        rows.append(row)
    return rows


def read_validated(path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes(), parse_float=parse_finite_float,
                                             parse_constant=parse_finite_float)
    except (ValueError, RecursionError) as error:
        raise ResultError(f"{path} is corrupt: it is not valid JSON ({error})") from error

    schema = read_schema(path.stem)
    supported_format = schema["properties"]["format"]["const"]
    file_format = content.get("format") if isinstance(content, dict) else None
    if isinstance(file_format, int) and file_format > supported_format:
        raise ResultError(f"{path} has format {file_format}, from a newer mpisafe; "
                          f"this version reads format {supported_format}")
    for violation in jsonschema.Draft202012Validator(schema).iter_errors(content):
        location = "/".join(map(str, violation.absolute_path)) or "the top level"
        # Most messages quote the whole value, which may be the whole file.
        cause = violation.message.replace(repr(violation.instance), textwrap.shorten(repr(violation.instance), 40))
        raise ResultError(f"{path} is corrupt: at {location}, {cause}")
    return content


def read_schema(name: str) -> dict[str, Any]:
    """With the environment's schema in place of the reference to it, so that validating opens no file or address."""
    schema: dict[str, Any] = json.loads((SCHEMAS / f"{name}.schema.json").read_bytes())
    if "environment" in schema["properties"]:
        schema["properties"]["environment"] = read_schema("environment")
    return schema


def parse_finite_float(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def group_by(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    """The groups are in order of first appearance."""
    groups: defaultdict[Key, list[Row]] = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def filter_rows(rows: Iterable[Row], criteria: dict[str, Any]) -> list[Row]:
    """A criterion is a value, a tuple of allowed values, or a predicate."""
    def matches(value: Any, criterion: Any) -> bool:
        if callable(criterion):
            return bool(criterion(value))
        return value in criterion if isinstance(criterion, tuple) else bool(value == criterion)

    return [row for row in rows if all(matches(row[key], criterion) for key, criterion in criteria.items())]


def exclude_oversubscribed(rows: list[Row]) -> list[Row]:
    """The benchmarks whose ranks had a processor each, or all of them if none had."""
    return [row for row in rows if not row["oversubscribed"]] or rows
