"""These tests run on the installed wheel: `make test-python`."""

from pathlib import Path

import matplotlib
import pytest

matplotlib.use("agg")

ROOT = Path(__file__).parents[2]
SCENARIOS = ROOT / "scenarios"
WATCHED = ROOT / "tests/recorded/closed-loop/watched/drift.json"


def deployment(name, replicas, cpu="1"):
    container = {"name": "main", "resources": {"requests": {"cpu": cpu}}}
    spec = {"replicas": replicas, "template": {"spec": {"containers": [container]}}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
