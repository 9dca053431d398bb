#!/usr/bin/env python3
"""Ask `provsim review` and a real API server, with Karpenter's CRDs, whether each spoilt manifest is rejected."""

from __future__ import annotations

import argparse
import gzip
import sys
from pathlib import Path

sys.path += [str(Path(__file__).parents[1] / "reference" / each) for each in ("kube-scheduler", "closed-loop")]

from control_plane import ApiError, ControlPlane, control_plane, exit_on_signals
from mutants import Json, Mutant, mutants, rejections
from player import install, read_definitions


def collection_of(manifest: Json) -> str:
    namespace = manifest["metadata"].get("namespace")
    plural: str = manifest["kind"].lower() + ("es" if manifest["kind"].endswith("s") else "s")
    return f"/apis/{manifest['apiVersion']}/" + f"namespaces/{namespace}/" * bool(namespace) + plural


def rejection_by_server(plane: ControlPlane, mutant: Mutant) -> str | None:
    path, manifest, method = collection_of(mutant.original), mutant.manifest, "POST"
    if mutant.is_update:
        path, method = f"{path}/{manifest['metadata']['name']}", "PUT"
        version = plane.call("GET", path)["metadata"]["resourceVersion"]
        manifest = manifest | {"metadata": manifest["metadata"] | {"resourceVersion": version}}
    try:
        plane.call(method, f"{path}?dryRun=All&fieldValidation=Strict", manifest)
    except ApiError as error:
        if error.status not in (400, 422):
            raise
        return str(error).split(": ", 1)[1]
    return None


def ask_server(bin_dir: str | None, cases: list[Mutant]) -> dict[str, str | None]:
    with control_plane(bin_dir, ["ServiceAccount"]) as plane:
        for definition in read_definitions():
            install(plane, definition)
        answers = {each.name: rejection_by_server(plane, each) for each in cases if not each.is_update}
        for original in {each.original["kind"]: each.original for each in cases}.values():
            plane.call("POST", collection_of(original), original)
        return answers | {each.name: rejection_by_server(plane, each) for each in cases if each.is_update}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provsim", type=Path)
    parser.add_argument("--bin", metavar="DIR", help="where etcd and kube-apiserver are (default: PATH)")
    parser.add_argument("--allow", type=int, default=0, help="how many verdicts may differ")
    parser.add_argument("--record", metavar="FILE", type=Path, help="list those that the server accepts, gzipped")
    args = parser.parse_args()
    exit_on_signals()
    cases = list(mutants())
    real = ask_server(args.bin, cases)
    if args.record:
        accepted = "".join(f"{each.name}\n" for each in cases if real[each.name] is None)
        args.record.write_bytes(gzip.compress(accepted.encode(), mtime=0))
    ours = rejections(args.provsim.resolve(), cases)
    differing = [
        (each.name, said) for each, said in zip(cases, ours, strict=True) if bool(said) != bool(real[each.name])
    ]
    for name, said in differing:
        print(f"{name}: only {'provsim' if said else 'the server'} rejects it: {said or real[name]}")
    rejected = sum(map(bool, real.values()))
    print(f"{len(cases) - len(differing)} of {len(cases)} verdicts agree. The server rejects {rejected}.")
    return int(len(differing) > args.allow)


if __name__ == "__main__":
    sys.exit(main())
