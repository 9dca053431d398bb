#!/usr/bin/env python3
"""Compare the capacity, allocatable and labels of every instance type with the real Karpenter's, for two classes."""

import json
import re
import sys
from collections import Counter
from fractions import Fraction

from compare_karpenter import Comparison, common_parser
from objects import ZONE_IDS, Object, Snapshot

CLASSES: dict[str, Object] = {
    "al2023": {},
    "bottlerocket": {"kubelet": {"maxPods": 110}, "instanceStorePolicy": "RAID0"},
}
UNITS = {"": Fraction(1), "m": Fraction(1, 1000)}
UNITS |= {unit: Fraction(1000**power) for power, unit in enumerate("kMGT", 1)}
UNITS |= {f"{unit}i": Fraction(1024**power) for power, unit in enumerate("KMGT", 1)}


def amount(quantity: str) -> Fraction:
    unit = re.sub(r"[-\d.]", "", quantity)
    return Fraction(quantity.removesuffix(unit)) * UNITS[unit]


def facts(instance_type: Object) -> Object:
    sizes = {
        f"{side} {key}": amount(text)
        for side in ("capacity", "allocatable")
        for key, text in instance_type[side].items()
    }
    # The rest of Karpenter's labels are those of an offering.
    labels = {key: value for key, value in instance_type["labels"].items() if not re.search("topology|capacity-", key)}
    return {key: value for key, value in (sizes | labels).items() if value}


def main() -> int:
    args = common_parser(__doc__).parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    comparison = Comparison(args)
    verdicts: Counter[tuple[str, str]] = Counter()
    for family, spec in CLASSES.items():
        snapshot = Snapshot([zone for zone in ZONE_IDS if zone.startswith("us-east-1")])
        snapshot.node_class("default", family, **spec)
        snapshot.pool("default")
        path = args.work / f"{family}.json"
        snapshot.write(path)
        ours = {each["name"]: each for each in json.loads(comparison.provsim("catalog", path))["instanceTypes"]}
        for name, real in comparison.reference("types", path)[0].items():
            unequal = facts(real).items() ^ facts(ours[name]).items()
            verdict = "equal" if not unequal else "different" if ours[name]["zones"] else "different, but not offered"
            verdicts[family, verdict] += 1
            if unequal:
                print(verdict, family, name, sorted({key for key, _ in unequal}))
    print(dict(verdicts))
    return 1 if any(verdict == "different" for _, verdict in verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
