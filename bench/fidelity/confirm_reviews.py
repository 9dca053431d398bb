#!/usr/bin/env python3
"""Play the changes of tests/changes that are marked `confirm` on the real controllers, beside their reviews."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shutil import rmtree

sys.path += [str(Path(__file__).parents[1] / "reference" / each) for each in ("kube-scheduler", "closed-loop")]

import yaml  # type: ignore[import-untyped, unused-ignore]
from changes import Change, read_changes, write_sides
from control_plane import Json, exit_on_signals
from player import Tools, play, read_definitions
from script import script_of

CHANGE_AT = 200
"""Seconds. By then the base runs, and consolidation has looked at it."""
DURATION = "15m"


def objects_in(folder: Path) -> dict[str, Json]:
    """The closed loop has no CronJob controller, and a review holds CronJobs still."""
    found = [each for file in sorted(folder.iterdir()) for each in yaml.safe_load_all(file.read_text())]
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in found if each["kind"] != "CronJob"}


def scenario_of(base: Path, head: Path) -> Json:
    before, after = objects_in(base), objects_in(head)
    events: list[Json] = [{"apply": each} for name, each in after.items() if before.get(name) != each]
    events += [{"delete": name} for name in before if name not in after]
    spec = {
        "inputs": list(before.values()),
        "duration": DURATION,
        "delays": {"ready": "11s", "podStop": "5s"},
        "events": [{"at": f"{CHANGE_AT}s", **each} for each in events],
    }
    return {"apiVersion": "provsim/v1", "kind": "Scenario", "spec": spec}


def observe(journal: list[Json], summary: Json) -> Json:
    """An old node is one that was there at the change."""

    def nodes(event: str, until: float) -> set[str]:
        return {each["node"] for each in journal if each["event"] == event and each["at"] <= until}

    old = nodes("NodeLaunched", CHANGE_AT) - nodes("NodeRemoved", CHANGE_AT)
    removals = [each["at"] for each in journal if each["event"] == "NodeRemoved" and each["node"] in old]
    return {
        "oldNodes": len(old),
        "oldNodesLeft": len(old) - len(removals),
        "lastRemovalSeconds": round(max(removals, default=CHANGE_AT) - CHANGE_AT),
        "evictions": sum(each["event"] == "PodEvicted" and each["at"] > CHANGE_AT for each in journal),
        "pendingPods": summary["pendingPods"],
        "hourlyCost": summary["hourlyCost"],
    }


def agrees(review: Json, real: Json) -> bool:
    """Both have Pending pods or neither has, and a roll ends in both or in neither."""
    is_stuck = review["driftedNodes"] > 0 and real["oldNodesLeft"] > 0
    return bool((review["pendingPods"] > 0) == (real["pendingPods"] > 0) and (review["blockedNodes"] > 0) == is_stuck)


def confirm(change: Change, work: Path, provsim: Path, tools: Tools) -> bool:
    rmtree(work, ignore_errors=True)
    base, head = write_sides(change, work)
    command: list[str | Path] = [
        provsim,
        "review",
        "--base",
        base,
        "--head",
        head,
        "--catalog",
        tools.catalog,
        "-o",
        "json",
    ]
    review = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["summary"]
    (work / "scenario.yaml").write_text(json.dumps(scenario_of(base, head)))
    summary = play(script_of(work / "scenario.yaml"), tools, work / "logs", None)["summary"]
    real = observe([json.loads(line) for line in (work / "logs/journal.jsonl").read_text().splitlines()], summary)
    print(json.dumps({"change": change["name"], "agrees": agrees(review, real), "review": review, "real": real}))
    return agrees(review, real)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provsim", type=Path)
    parser.add_argument("program", type=Path, help="the closed loop's Go program")
    parser.add_argument("--bin", metavar="DIR", help="where etcd and the Kubernetes servers are (default: PATH)")
    parser.add_argument("--catalog", metavar="DIR", type=Path, required=True)
    parser.add_argument("--work", metavar="DIR", type=Path, required=True)
    args = parser.parse_args()
    exit_on_signals()
    tools = Tools(args.bin, args.program.resolve(), None, args.catalog, read_definitions())
    changes = [each for each in read_changes() if each.get("confirm")]
    with ThreadPoolExecutor(len(changes)) as pool:
        runs = []
        for number, change in enumerate(changes):
            runs.append(pool.submit(confirm, change, args.work / str(number), args.provsim, tools))
            time.sleep(45)  # a control plane takes much CPU as it starts
    return int(not all(each.result() for each in runs))


if __name__ == "__main__":
    sys.exit(main())
