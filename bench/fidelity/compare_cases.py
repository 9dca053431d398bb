#!/usr/bin/env python3
"""Ask a real controller about a suite of fixed cases, and judge provsim on its answers."""

import argparse
import json
import shlex
import sys
from collections import Counter
from pathlib import Path

from cases import AUTOSCALERS, Case, load
from compare_karpenter import STABLE_UP_TO, output_of
from judge import bought, differences, judge
from objects import Object


def real_runs(args: argparse.Namespace, cases: list[Case], clusters: list[Path], runs: int) -> list[list[Object]]:
    reference = shlex.split(args.reference)
    if args.suite == "kube-scheduler":  # one control plane serves all
        lines = output_of(*reference, "--runs", runs, *clusters).splitlines()
    else:
        lines = [
            output_of(*reference, c.command, "--catalog", args.catalogs / c.region, "--runs", runs, *c.flags, path)
            for c, path in zip(cases, clusters, strict=True)
        ]
    return [json.loads(line)["runs"] for line in lines]


def our_result(args: argparse.Namespace, case: Case, inputs: list[Path]) -> Object:
    flags = [*case.flags, "--autoscaler", case.autoscaler, "--catalog", args.catalogs / case.region]
    first_decision = [] if case.autoscaler == "none" else ["--rounds", 1]
    return dict(json.loads(output_of(args.provsim, case.command, *flags, *first_decision, "-o", "json", *inputs)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provsim")
    parser.add_argument("reference", help="with its flags, as one word")
    parser.add_argument("suite", choices=AUTOSCALERS)
    parser.add_argument("--catalogs", type=Path, required=True, help="a folder with a catalog for each region")
    parser.add_argument("--work", type=Path, required=True, help="where the cases and the real answers are written")
    parser.add_argument("--runs", type=int, default=1, help="of the reference, for each case")
    parser.add_argument("--more-runs", type=int, default=100, help="for a small case that matches none of those")
    parser.add_argument("--allow", type=int, default=0, metavar="N", help="succeed with up to N different cases")
    args = parser.parse_args()

    cases = load(args.suite)
    inputs = [case.write(args.work) for case in cases]
    answers = real_runs(args, cases, [paths[0] for paths in inputs], args.runs)
    verdicts: Counter[str] = Counter()
    for case, paths, runs in zip(cases, inputs, answers, strict=True):
        ours = our_result(args, case, paths)
        if all(differences(run, ours) for run in runs) and len(bought(ours)) <= STABLE_UP_TO:
            runs += real_runs(args, [case], paths[:1], args.more_runs)[0]  # a tie may fall one way only rarely
        paths[0].with_name("real.json").write_text(json.dumps({"runs": runs}))
        verdict, difference = judge(runs, ours, case.autoscaler == "karpenter")
        verdicts[verdict] += 1
        if verdict != "exact":
            print(f"{verdict} {paths[0].parent}: {difference[:300]}", flush=True)
    print(dict(verdicts))
    return 1 if verdicts["different"] > args.allow else 0


if __name__ == "__main__":
    sys.exit(main())
