#!/usr/bin/env python3
"""Compare a packer's plans with those of the Karpenter model, on the random clusters of compare_karpenter.py.

It fails if a packer's plan does not pass `provsim check`, or costs less than the bound of a plan for the same pods.
The reference is asked only for its instance types.
"""

import json
import sys
from collections import Counter

from compare_karpenter import Comparison, common_parser, cost
from karpenter_clusters import generate
from objects import Object

FAILURES = ("fails check", "beats the bound")


def pending(plan: Object) -> set[str]:
    return {each["pod"] for each in plan["pending"]}


def judge(plain: Object, packed: Object) -> str:
    if pending(plain) != pending(packed):
        change = len(pending(packed)) - len(pending(plain))
        return "more Pending" if change > 0 else "fewer Pending" if change < 0 else "others Pending"
    # Preemption frees room, and the two runs need not evict the same pods.
    bound = max(plan["summary"]["lowerBound"] for plan in (plain, packed))
    if plain["evictions"] == packed["evictions"] and min(cost(plain), cost(packed)) < bound - 1e-6:
        return "beats the bound"
    saving = round(cost(plain) - cost(packed), 6)
    return "cheaper" if saving > 0 else "dearer" if saving < 0 else "the same cost"


def main() -> int:
    parser = common_parser(__doc__)
    parser.add_argument("--packer", default="best")
    parser.add_argument("--effort", default="20")
    parser.add_argument("--large", action="store_true", help="hundreds of pods, in place of a dozen")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    comparison = Comparison(args)
    types = comparison.instance_types()
    packing = ["--packer", args.packer, "--effort", args.effort]
    verdicts: Counter[str] = Counter()
    for seed in range(args.first, args.first + args.count):
        snapshot, flags = generate(seed, types, args.large)
        path = args.work / f"karpenter-{seed}.json"
        snapshot.write(path)
        plain = json.loads(comparison.provsim("predict", "--advice", "never", *flags, path))
        passes = comparison.passes_check(path, [*flags, *packing])
        verdict = judge(plain, json.loads((args.work / "plan.json").read_text())) if passes else "fails check"
        verdicts[verdict] += 1
        if verdict in (*FAILURES, "more Pending", "dearer"):
            print(verdict, *flags, path, flush=True)
    print(dict(verdicts))
    return 1 if any(verdicts[each] for each in FAILURES) else 0


if __name__ == "__main__":
    sys.exit(main())
