#!/usr/bin/env python3
"""Run a Scenario on the real controllers, on the wall clock, and print its figures as one line of JSON."""

import argparse
import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "kube-scheduler"))

from control_plane import Failure, exit_on_signals
from player import Tools, play, read_definitions
from script import script_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", metavar="FILE", type=Path)
    parser.add_argument("--catalog", metavar="DIR", type=Path, required=True)
    parser.add_argument("--program", metavar="FILE", type=Path, required=True, help="this folder's Go program")
    parser.add_argument("--autoscaler", metavar="FILE", type=Path, help="the reference for Cluster Autoscaler")
    parser.add_argument("--bin", metavar="DIR", help="where etcd and the Kubernetes servers are (default: PATH)")
    parser.add_argument("--logs", metavar="DIR", type=Path, help="keep each program's log, and the journal of events")
    parser.add_argument("--beside", metavar="COMMAND", help="a command to start with the clock, with KUBECONFIG set")
    args = parser.parse_args()
    exit_on_signals()
    script = script_of(args.scenario)
    autoscaler = args.autoscaler.resolve() if args.autoscaler else None
    tools = Tools(args.bin, args.program.resolve(), autoscaler, args.catalog, read_definitions())
    print(json.dumps(play(script, tools, args.logs, args.beside), separators=(",", ":")))


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as failure:
        sys.exit(f"record_run: {failure}")
