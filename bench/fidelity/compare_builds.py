#!/usr/bin/env python3
"""See whether two builds of provsim give the same bytes on each fixed case, as they must after a refactoring.

The JSON of `predict`, `consolidate`, `explain` and `replay` is saved below the work folder, under a hash of each
program, so a build is run only once. It names the files that differ, and exits with 1 if any does.
"""

import argparse
import hashlib
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cases import AUTOSCALERS, Case, load

COMMANDS = {"predict": [], "consolidate": [], "explain": [], "replay": ["--duration", "6h"]}


def saved_output(program: Path, command: str, arguments: list[str], path: Path) -> bytes:
    if not path.exists():
        done = subprocess.run([program, command, *COMMANDS[command], *arguments], capture_output=True, check=False)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(done.stdout + done.stderr)
    return path.read_bytes()


def differing_commands(args: argparse.Namespace, folders: dict[Path, Path], case: Case) -> list[str]:
    arguments = [*case.arguments(args.catalogs), *map(str, case.write(args.work))]
    differing = []
    for command in args.commands:
        paths = {program: folder / case.suite / case.name / f"{command}.json" for program, folder in folders.items()}
        if len({saved_output(program, command, arguments, path) for program, path in paths.items()}) > 1:
            print("differ:", *paths.values(), flush=True)
            differing.append(command)
    return differing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    parser.add_argument("--catalogs", type=Path, required=True, help="a folder with a catalog for each region")
    parser.add_argument("--work", type=Path, required=True, help="where the cases and the results are written")
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    args = parser.parse_args()
    programs = (args.before.resolve(), args.after.resolve())
    folders = {each: args.work / hashlib.sha256(each.read_bytes()).hexdigest()[:12] for each in programs}
    cases = [case for suite in AUTOSCALERS for case in load(suite)]
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda case: differing_commands(args, folders, case), cases)
        counts = Counter(command for commands in found for command in commands)
    print(f"{len(cases)} cases; differences: {dict(counts) or 'none'}")
    sys.exit(1 if counts else 0)


if __name__ == "__main__":
    main()
