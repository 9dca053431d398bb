#!/usr/bin/env python3
"""Ask the real controller about each scenario that names one as its `source`.

provsim reads the scenario's own files, with the embedded catalog. Its first decision must be exactly a real one, and
its full run must buy and remove the same nodes, so that the saved result is the real controller's too.
"""

import argparse
import json
import shlex
import sys
from collections import Counter
from pathlib import Path

import manifests
import yaml  # type: ignore[import-untyped, unused-ignore]
from cases import Case
from compare_karpenter import output_of
from judge import bought, differences, nodes_like, removed
from objects import Object

SUITES = {
    "Karpenter 1.14.1": "karpenter",
    "Cluster Autoscaler 1.33.0-beta.0": "cluster-autoscaler",
    "kube-scheduler 1.34.3": "kube-scheduler",
}


def outline(result: Object) -> object:
    fleet = [{key: node[key] for key in ("pool", "instanceType")} for node in bought(result)]
    return nodes_like(fleet, fleet), removed(result), len(result["pending"])


def first_difference(args: argparse.Namespace, path: Path, spec: Object, suite: str) -> str | None:
    inputs = [path.parent / name for name in spec["inputs"]]
    objects, groups = manifests.read(inputs)
    flags = spec.get("args", [])
    case = Case(suite, path.parent.name, spec["command"], flags, "us-east-1", manifests.as_applied(objects), groups)
    question = [] if suite == "kube-scheduler" else [case.command, "--catalog", args.catalogs / case.region, *flags]
    reference = shlex.split(vars(args)[suite.replace("-", "_")])
    runs = json.loads(output_of(*reference, *question, "--runs", args.runs, case.write(args.work)[0]))["runs"]

    def ours(*more: object) -> Object:
        return dict(json.loads(output_of(args.provsim, case.command, *flags, *more, "-o", "json", *inputs)))

    first, full = ours("--rounds", 1), ours()
    found = min((differences(run, first) for run in runs), key=len)
    if outline(first) != outline(full):
        found.append(f"the first decision is {outline(first)}, and the full run {outline(full)}")
    return found[0] if found else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provsim")
    parser.add_argument("folders", nargs="+", type=Path, help="scenarios, or folders of them")
    for suite in SUITES.values():
        parser.add_argument(f"--{suite}", required=True, metavar="REFERENCE", help="with its flags, as one word")
    parser.add_argument("--catalogs", type=Path, required=True, help="a folder with a catalog for each region")
    parser.add_argument("--work", type=Path, required=True, help="where the references' inputs are written")
    parser.add_argument("--runs", type=int, default=20, help="of the reference, for each scenario")
    args = parser.parse_args()

    verdicts: Counter[tuple[str, str]] = Counter()
    for path in sorted(path for folder in args.folders for path in folder.rglob("scenario.y*ml")):
        scenario = yaml.safe_load(path.read_text())
        if source := scenario["metadata"]["annotations"].get("source"):
            difference = first_difference(args, path, scenario["spec"], SUITES[source])
            verdicts[source, "different" if difference else "confirmed"] += 1
            if difference:
                print(path.parent, difference, flush=True)
    print(dict(verdicts))
    return 1 if any(verdict == "different" for _, verdict in verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
