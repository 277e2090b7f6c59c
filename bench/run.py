"""Times cubica beside its peers, in one run, on generated inputs, and prints Markdown tables.

Run it on an idle machine. The peers make a whole run long; patterns pick rows:

    python bench/run.py 'methods cubica34 ' 'threads .* 64x'
"""

import argparse
import os
import platform
import re
import sys
import warnings
from importlib import metadata
from pathlib import Path

from tables import TABLES, Cells, Settings

from cubica import _core

PACKAGES = {"cubica", "numpy", "scikit-learn", "python-picard", "mne", "mir_eval", "pyroomacoustics"}


def describe_machine() -> str:
    description = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", description.read_text()) if description.exists() else []
    versions = sorted(
        f"{found.name} {found.version}" for found in metadata.distributions() if found.name in PACKAGES
    )
    processor = models[0] if models else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {_core.INSTRUCTION_SET}. {', '.join(versions)}."


def markdown(rows: list[Cells]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=[""], help="regular expressions; see --list")
    parser.add_argument("--list", action="store_true", help="name the rows without running them")
    parser.add_argument("--no-peers", action="store_true", help="time cubica alone")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--budget", type=float, default=1.0, help="seconds to spend repeating each timing")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    settings = Settings(arguments.seed, arguments.budget, with_peers=not arguments.no_peers)
    pattern = re.compile("|".join(arguments.patterns))
    chosen = {
        table: [row for row in table() if pattern.search(f"{table.__name__} {row[0]}")] for table in TABLES
    }
    if not any(chosen.values()):
        sys.exit("No row matches; --list names them all.")
    if arguments.list:
        print("\n".join(f"{table.__name__} {name}" for table, rows in chosen.items() for name, _ in rows))
        return

    warnings.simplefilter("ignore")
    print(describe_machine())
    for table, rows in chosen.items():
        results = []
        for name, measure in rows:
            if sys.stderr.isatty():
                print(f"{table.__name__} {name}\033[K", end="\r", file=sys.stderr)
            results.append({"case": name} | measure(settings))
        if results:
            print(f"\n## {table.__name__}\n\n{table.__doc__}\n\n{markdown(results)}", flush=True)


if __name__ == "__main__":
    main()
