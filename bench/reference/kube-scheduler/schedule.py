#!/usr/bin/env python3
"""Print what the real kube-scheduler does with the unbound pods of a snapshot, one JSON line per FILE."""

import argparse
import json
import sys
from pathlib import Path

from control_plane import Failure, Json, control_plane, exit_on_signals
from replay import CONFIGURATION, DISABLED_ADMISSION, run


def is_object(item: object) -> bool:
    return isinstance(item, dict) and "kind" in item and ("metadata" in item or item["kind"] == CONFIGURATION)


def read_items(path: Path) -> list[Json]:
    try:
        document = json.loads(path.read_text())
    except (OSError, ValueError) as error:
        raise Failure(f"{path}: {error}") from error
    items = document.get("items") if isinstance(document, dict) else None
    if not isinstance(items, list) or not all(map(is_object, items)):
        raise Failure(f"{path}: expected a v1 List whose items each have a kind and metadata")
    return items


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path, help="a v1 List in JSON")
    parser.add_argument("--runs", metavar="N", type=int, default=1, help="replay each file N times (default 1)")
    parser.add_argument(
        "--bin", metavar="DIR", help="where etcd, kube-apiserver and kube-scheduler are (default: PATH)"
    )
    parser.add_argument("--scores", action="store_true", help="add each placement's scores by node and plugin")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")

    exit_on_signals()
    snapshots = [read_items(path) for path in arguments.files]
    with control_plane(arguments.bin, DISABLED_ADMISSION) as plane:
        for items in snapshots:
            runs = [run(plane, items, arguments.scores) for _ in range(arguments.runs)]
            print(json.dumps({"runs": runs}), flush=True)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"schedule: {failure}")
