"""The fixed cases: snapshots, each with a command. Their answers are not kept, but asked of the real controllers.

A suite is `cases/SUITE.jsonl.gz`, with one case a line in the fields of `Case`.
"""

import gzip
import json
from dataclasses import dataclass, field
from pathlib import Path

from objects import Object

# The `--autoscaler` of each suite.
AUTOSCALERS = {
    "karpenter": "karpenter",
    "karpenter-consolidation": "karpenter",
    "cluster-autoscaler": "cluster-autoscaler",
    "kube-scheduler": "none",
}


@dataclass
class Case:
    suite: str
    name: str
    command: str
    flags: list[str]  # those that both provsim and the reference take
    region: str
    items: list[Object]
    groups: list[Object] = field(default_factory=list)

    @property
    def autoscaler(self) -> str:
        return AUTOSCALERS[self.suite]

    def arguments(self, catalogs: Path) -> list[str]:
        """The flags with which any of provsim's commands runs this case to the end and prints JSON."""
        return [*self.flags, "--autoscaler", self.autoscaler, "--catalog", str(catalogs / self.region), "-o", "json"]

    def write(self, work: Path) -> list[Path]:
        """Write the inputs below `work` and return their paths, the cluster's first."""
        folder = work / self.suite / self.name
        folder.mkdir(parents=True, exist_ok=True)
        files: dict[Path, Object] = {folder / "cluster.json": {"apiVersion": "v1", "kind": "List", "items": self.items}}
        if self.groups:
            files[folder / "groups.json"] = {"AutoScalingGroups": self.groups}
        for path, content in files.items():
            path.write_text(json.dumps(content))
        return list(files)


def load(suite: str) -> list[Case]:
    with gzip.open(Path(__file__).parent / "cases" / f"{suite}.jsonl.gz") as lines:
        return [Case(suite, **json.loads(line)) for line in lines]
