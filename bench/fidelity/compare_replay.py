#!/usr/bin/env python3
"""Replay each fixed case for six hours, and check two things that must hold of any replay.

An event that changes nothing must change no figure. Where a replay has come to rest, `consolidate` must find nothing
left to do in its final snapshot. It exits with 1 if an event moves a case, or more cases than allowed have work left.
"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

from cases import AUTOSCALERS, Case, load
from compare_karpenter import output_of
from objects import Object

HOURS = 6
IDLE = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "idle", "namespace": "default"},
    "spec": {
        "replicas": 0,
        "selector": {"matchLabels": {"app": "idle"}},
        "template": {"metadata": {"labels": {"app": "idle"}}, "spec": {"containers": [{"name": "idle"}]}},
    },
}
EMPTY_EVENTS = [{"at": at, "scale": {"workload": "default/idle", "replicas": 0}} for at in ("0s", "17s", "11m")]


def replay(args: argparse.Namespace, case: Case, events: list[Object], final_snapshot: Path) -> Object:
    inputs = case.write(args.work)
    spec = {"duration": f"{HOURS}h", "events": events}
    scenario = {"apiVersion": "provsim/v1", "kind": "Scenario", "metadata": {"name": "idle"}, "spec": spec}
    files = {inputs[0].with_name("idle.json"): IDLE, inputs[0].with_name("scenario.json"): scenario}
    for path, content in files.items():
        path.write_text(json.dumps(content))
    flags = [*case.arguments(args.catalogs), "--final-snapshot", final_snapshot]
    result: Object = json.loads(output_of(args.provsim, "replay", *flags, *inputs, *files))
    return result


def judge(args: argparse.Namespace, case: Case) -> str:
    final_snapshot = args.work / "final.json"
    calm = replay(args, case, [], final_snapshot)
    disturbed = replay(args, case, EMPTY_EVENTS, final_snapshot)
    if any(calm[key] != disturbed[key] for key in ("summary", "nodes", "timeline")):
        return "moved by an empty event"
    if any(event["at"] > (HOURS - 1) * 3600 for event in calm["timeline"]):
        return "never at rest"
    flags = [*case.arguments(args.catalogs), "--advice", "never"]
    actions = json.loads(output_of(args.provsim, "consolidate", *flags, final_snapshot))["actions"]
    return "work left" if actions else "at rest"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("provsim")
    parser.add_argument("--catalogs", type=Path, required=True, help="a folder with a catalog for each region")
    parser.add_argument("--work", type=Path, required=True, help="where the cases are written")
    parser.add_argument("--allow", type=int, default=0, help="how many cases may have work left")
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    for case in (each for suite in AUTOSCALERS for each in load(suite)):
        verdict = judge(args, case)
        counts[verdict] += 1
        if verdict != "at rest":
            print(f"{verdict}: {case.suite}/{case.name}", flush=True)
    print(dict(counts))
    sys.exit(1 if counts["moved by an empty event"] or counts["work left"] > args.allow else 0)


if __name__ == "__main__":
    main()
