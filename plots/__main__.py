"""python3 -m plots DIR... [--out DIR | --overview FILE]"""

import argparse
import sys
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m plots", description="Make figures and report.html from results.")
    parser.add_argument("directories", metavar="DIR", nargs="+", type=Path,
                        help="contains bench.json or conformance.json")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--out", metavar="DIR", type=Path, help="where to write (default: the first DIR)")
    output.add_argument("--overview", metavar="FILE", type=Path, help="write only the overview: SVG, PNG or PDF")
    arguments = parser.parse_args()
    try:
        from plots.publish import publish_report, publish_overview
        from plots.results import ResultError, load_results
    except ModuleNotFoundError as error:
        return report_error(f"{sys.executable} lacks the Python package {error.name}, which the report needs")
    try:
        results = load_results(arguments.directories)
        print(publish_overview(results, arguments.overview) if arguments.overview else
              publish_report(results, arguments.out or arguments.directories[0]))
    except ResultError as error:
        return report_error(str(error))
    except OSError as error:
        path = error.filename2 or error.filename or "the output directory"
        return report_error(f"cannot use {path}: {error.strerror}")
    return 0


def report_error(cause: str) -> int:
    print(f"mpisafe: {cause}.", file=sys.stderr)
    return 2  # as the mpisafe command does for a user error


if __name__ == "__main__":
    sys.exit(main())
