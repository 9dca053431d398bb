#!/usr/bin/env python3
"""Apply the first fix of each cause that `provsim explain` finds, and ask the real Karpenter whether it helps.

It takes the fixed cases of provisioning. The reference makes one decision, so while that places any pod its nodes are
started and it is asked again.
"""

import argparse
import copy
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from cases import Case, load
from compare_karpenter import output_of
from objects import Object, Snapshot, bind

MOST_DECISIONS = 10


def merged(target: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        result[key] = merged(result.get(key), value)
    return {key: value for key, value in result.items() if value is not None}


def key_of(item: Object) -> tuple[str, str, str]:
    return item["kind"], item["metadata"].get("namespace", ""), item["metadata"]["name"]


class Trial:
    def __init__(self, case: Case, args: argparse.Namespace) -> None:
        self.args = args
        self.path = case.write(args.work)[0]
        self.region = case.region
        self.flags = ["--catalog", args.catalogs / case.region, *case.flags]
        self.items = case.items

    def provsim(self, *words: object) -> Object:
        return dict(json.loads(output_of(self.args.provsim, *words, *self.flags, "-o", "json", self.path)))

    def reference(self, command: str, snapshot: Snapshot, flags: list[str]) -> Object:
        path = self.args.work / "patched.json"
        snapshot.write(path)
        return dict(json.loads(output_of(self.args.reference, command, *self.flags, *flags, path))["runs"][0])

    def repeats(self, fix: Object, flags: list[str]) -> bool:
        """Whether `predict --patch` comes to the figures of the fix."""
        path = self.args.work / "fix.json"
        path.write_text(json.dumps(fix))
        summary = self.provsim("predict", "--patch", path, *flags)["summary"]
        return (summary["pendingPods"], summary["addedHourlyCost"]) == (fix["pendingPodsAfter"], fix["addedHourlyCost"])

    def really_pending(self, fix: Object, flags: list[str]) -> set[str]:
        patches = {(each["kind"], each["namespace"], each["name"]): each["mergePatch"] for each in fix["patches"]}
        snapshot = Snapshot([f"{self.region}a"])
        snapshot.made = len(self.items) + 10_000
        snapshot.items = [merged(copy.deepcopy(item), patches.get(key_of(item), {})) for item in self.items]
        objects = {key_of(item): item for item in snapshot.items}
        for _ in range(MOST_DECISIONS):
            decision = self.reference("predict", snapshot, flags)
            if not decision["pending"] or not decision["newNodes"]:
                break
            types = self.reference("types", snapshot, [])
            for launch in decision["newNodes"]:
                pool = objects["NodePool", "", launch["pool"]]
                node = snapshot.node(types[launch["instanceType"]], launch["zone"], pool, launch["capacityType"])
                for pod in launch["pods"]:
                    namespace, name = pod.split("/")
                    bind(objects["Pod", namespace, name], node)
        return {each["pod"] for each in decision["pending"]}

    def judge(self, cause: Object) -> str:
        if not cause["fixes"]:
            return "no fix"
        fix = cause["fixes"][0]
        flags = [word for pattern in cause["assumes"] for word in ("--unavailable", pattern)]
        if not self.repeats(fix, flags):
            return "differs from predict --patch"
        placed = set(cause["pods"]) - self.really_pending(fix, flags)
        return "confirmed" if len(placed) >= fix["podsPlaced"] else "not confirmed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provsim", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--catalogs", type=Path, required=True, help="a folder with a catalog for each region")
    parser.add_argument("--work", type=Path, required=True, help="where the cases are written")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    verdicts: Counter[tuple[str, str]] = Counter()
    for case in load("karpenter"):
        trial = Trial(case, args)
        for cause in trial.provsim("explain")["causes"]:
            if cause["reason"] == "NotYetPlanned":
                continue
            verdict = trial.judge(cause)
            verdicts[cause["evidence"], verdict] += 1
            if verdict != "confirmed":
                print(verdict, case.name, cause["evidence"], cause["reason"], flush=True)
    print(dict(sorted(verdicts.items())))
    return 1 if any(verdict.startswith("differs") for _, verdict in verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
