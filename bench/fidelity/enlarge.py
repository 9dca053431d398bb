"""Makes a dump larger, by repeating its pods under new names. It is written as kubectl would, in JSON or YAML."""

import argparse
import json
import textwrap
from collections.abc import Callable
from pathlib import Path

import yaml  # type: ignore[import-untyped, unused-ignore]
from objects import Object


def as_json(item: Object) -> str:
    return textwrap.indent(json.dumps(item, indent=4), " " * 8)


def as_yaml(item: Object) -> str:
    return str(yaml.safe_dump([item]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path, help="a List in JSON")
    parser.add_argument("output", type=Path, help="FILE.json or FILE.yaml, which hold the same objects")
    parser.add_argument("--bytes", type=float, default=1e9, help="the size of the JSON")
    args = parser.parse_args()

    items = json.loads(args.dump.read_text())["items"]
    pods = [
        item | {"metadata": item["metadata"] | {key: item["metadata"][key] + "-@copy@" for key in ("name", "uid")}}
        for item in items
        if item["kind"] == "Pod"
    ]
    copies = round(args.bytes / sum(len(as_json(pod)) for pod in pods))
    forms: dict[str, tuple[Callable[[Object], str], str, str, str]] = {
        ".json": (as_json, '{\n    "apiVersion": "v1",\n    "items": [\n', ",\n", '\n    ],\n    "kind": "List"\n}\n'),
        ".yaml": (as_yaml, "apiVersion: v1\nitems:\n", "", "kind: List\n"),
    }
    write, start, joint, end = forms[args.output.suffix]
    block = joint + joint.join(map(write, pods))
    with args.output.open("w") as output:
        output.write(start + joint.join(map(write, items)))
        for copy in range(copies):
            output.write(block.replace("@copy@", str(copy)))
        output.write(end)


if __name__ == "__main__":
    main()
