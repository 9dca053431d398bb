#!/usr/bin/env python3
"""Play the cheapest option of `provsim tune` on the real controllers, beside the recorded runs of today's settings."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

sys.path += [str(Path(__file__).parents[1] / "reference" / each) for each in ("kube-scheduler", "closed-loop")]

import yaml  # type: ignore[import-untyped, unused-ignore]
from control_plane import Json, exit_on_signals
from player import Tools, play, read_definitions
from script import manifests, script_of


def merged(value: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    own = value if isinstance(value, dict) else {}
    members = own | {key: merged(own.get(key), each) for key, each in patch.items()}
    return {key: each for key, each in members.items() if each is not None}


def patched_script(file: Path, patches: list[Json]) -> Json:
    scenario = yaml.safe_load(file.read_text())
    objects = {
        (each["kind"], each["metadata"]["name"]): each for each in manifests(scenario["spec"]["inputs"], file.parent)
    }
    for each in patches:
        objects[each["kind"], each["name"]] = merged(objects.get((each["kind"], each["name"])), each["mergePatch"])
    scenario["spec"]["inputs"] = list(objects.values())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scenario.yaml").write_text(json.dumps(scenario))
        return script_of(Path(folder, "scenario.yaml"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provsim", type=Path)
    parser.add_argument("program", type=Path, help="the closed loop's Go program")
    parser.add_argument("case", type=Path, help="a folder of tests/recorded/closed-loop with NodePools")
    parser.add_argument("--bin", metavar="DIR", help="where etcd and the Kubernetes servers are (default: PATH)")
    args = parser.parse_args()
    exit_on_signals()
    scenario, catalog = args.case / "scenario.yaml", args.case.parents[1] / "catalog"
    tuning = json.loads(subprocess.check_output([args.provsim, "tune", scenario, "--catalog", catalog, "-o", "json"]))
    option = tuning["options"][0]
    tools = Tools(args.bin, args.program.resolve(), None, catalog, read_definitions())
    real = play(patched_script(scenario, option["patches"]), tools, None, None)
    today = [json.loads(line)["summary"]["cost"] for line in (args.case / "recorded.jsonl").read_text().splitlines()]
    predicted = 1 - option["summary"]["cost"] / tuning["baseline"]["summary"]["cost"]
    print(f"{args.case.name}: {option['description']}")
    saved = 1 - real["summary"]["cost"] / mean(today)
    print(f"It saves {predicted:.1%} by provsim, and {saved:.1%} on the real controllers.")
    print(json.dumps({"predicted": option["summary"], "real": real}))
    return int(real["summary"]["cost"] >= min(today))


if __name__ == "__main__":
    sys.exit(main())
