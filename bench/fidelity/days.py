#!/usr/bin/env python3
"""Write a benchmark Scenario with its cluster, in one file. The same arguments always give the same file.

karpenter  a thousand Deployments on about 500 nodes, one of which is scaled every five seconds
groups     the same under Cluster Autoscaler
trace      a pool for the pods of a trace, GPUs included
"""

import argparse
import math
import random
from pathlib import Path

from objects import AWS, CAPACITY, HOST, ZONE, Object, Snapshot, container, pod_affinity, spread, term
from workload import ZONES, daemons

DAY = 86_400


def deployments(s: Snapshot, r: random.Random) -> dict[str, int]:
    """Return the usual replicas of each."""
    sizes = {}
    for number in range(1000):
        app = f"app-{number}"
        choices: list[Object] = [
            {},
            {"topologySpreadConstraints": [spread(app, ZONE)]},
            {"affinity": pod_affinity("podAntiAffinity", app, HOST)},
        ]
        requests = container(f"{r.choice([100, 250, 500, 500, 1000])}m", f"{r.choice([256, 512, 1024, 2048])}Mi")
        pod = {"containers": [requests], **r.choices(choices, [6, 3, 1])[0]}
        sizes[app] = r.choice([4, 10, 16, 22, 30, 40])
        s.add(
            "apps/v1",
            "Deployment",
            app,
            {"namespace": "default"},
            spec={
                "replicas": sizes[app],
                "selector": {"matchLabels": {"app": app}},
                "template": {"metadata": {"labels": {"app": app}}, "spec": pod},
            },
        )
    return sizes


def scalings(sizes: dict[str, int], days: int, r: random.Random) -> list[Object]:
    """Demand swings by a tenth over the day, and each workload by far more around that."""
    apps = list(sizes)
    events = []
    for at in range(5, days * DAY, 5):
        app = r.choice(apps)
        replicas = round(sizes[app] * (1 + 0.1 * math.sin(2 * math.pi * at / DAY)) * r.uniform(0.15, 1.85))
        events.append({"at": f"{at}s", "scale": {"workload": f"default/{app}", "replicas": replicas}})
    return events


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=["karpenter", "groups", "trace"])
    parser.add_argument("output", type=Path)
    parser.add_argument("--days", type=int, default=1)
    parser.add_argument("--trace", type=Path, help="a CSV file of pods")
    args = parser.parse_args()
    s, r = Snapshot(ZONES), random.Random(1)
    daemons(s)
    spec: Object
    if args.kind == "trace":
        s.pool("default", term(CAPACITY, "In", "on-demand"), term(AWS + "generation", "Gt", 3))
        spec = {"traces": [str(args.trace.resolve())]}
    else:
        spec = {"duration": f"{args.days}d", "events": scalings(deployments(s, r), args.days, r)}
    if args.kind == "karpenter":
        s.pool(
            "default",
            term(CAPACITY, "In", "on-demand"),
            term(AWS + "category", "In", "c", "m", "r"),
            term(AWS + "generation", "Gt", 4),
            term(AWS + "cpu", "In", 16, 32),
        )
    elif args.kind == "groups":
        for zone in ZONES:
            s.group(f"main-{zone}", "m6i.4xlarge", zone, 1000, {})
        spec["inputs"] = ["groups.json"]
        spec["args"] = ["--balance-similar-node-groups"]
    s.items.append({"apiVersion": "provsim/v1", "kind": "Scenario", "metadata": {"name": args.kind}, "spec": spec})
    s.write(args.output)


if __name__ == "__main__":
    main()
