#!/usr/bin/env python3
"""Next fit, for problems with one bin type and no other rule: provsim pack --packer exec:examples/next_fit.py FILE"""

import json
import sys

problem = json.load(sys.stdin)
capacity: list[int] = problem["binTypes"][0]["capacity"]
bins: list[list[int]] = []
room = [-1] * len(capacity)
for number, item in enumerate(problem["items"]):
    for _ in range(item["count"]):
        if any(need > left for need, left in zip(item["size"], room, strict=True)):
            bins.append([])
            room = capacity
        bins[-1].append(number)
        room = [left - need for need, left in zip(item["size"], room, strict=True)]
json.dump({"apiVersion": "provsim/v1", "bins": [{"type": 0, "items": items} for items in bins]}, sys.stdout)
