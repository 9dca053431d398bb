"""These tests run the real kubectl and AWS CLI, against servers of their own on loopback: `make test-live`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "bench/reference/kube-scheduler"))


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """No setting or credential of the person who runs the tests."""
    home = tmp_path_factory.mktemp("home")
    return {"PATH": os.environ["PATH"], "HOME": str(home), "AWS_EC2_METADATA_DISABLED": "true"}


@pytest.fixture(scope="module")
def driver():
    return Path(os.environ.get("PROVSIM", ROOT / "build/provsim"))


@pytest.fixture(scope="module")
def provsim(driver, environment):
    def run(*words, status=0, **variables):
        done = subprocess.run([driver, *map(str, words)], capture_output=True, text=True, env=environment | variables)
        assert done.returncode == status, done.stderr
        return done

    return run
