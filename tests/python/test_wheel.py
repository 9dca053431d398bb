import re
import subprocess
import sys
import venv

import pytest
from conftest import ROOT, SCENARIOS

OF_ANY_SYSTEM = re.compile(r"lib(c|m|dl|rt|pthread|z|gcc_s|stdc\+\+)\.so")


def output_of(*words, **options):
    return subprocess.run(words, capture_output=True, text=True, check=True, **options).stdout


@pytest.fixture(scope="module")
def wheel():
    (path,) = (ROOT / "build/dist").glob("*.whl")
    return path


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a new place")
    venv.create(folder)
    output_of(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-deps", wheel)
    return folder


def test_it_runs_from_the_shell_and_from_python(installed):
    incident = SCENARIOS / "stranded-volumes"
    assert "Pending" in output_of(installed / "bin/provsim", "explain", incident, env={})
    assert output_of(installed / "bin/kubectl-provsim", "--version").startswith("provsim ")
    code = "import sys, provsim; print(provsim.explain(sys.argv[1]).summary['pendingPods'], provsim.__file__)"
    pods, module = output_of(installed / "bin/python", "-c", code, incident, env={}).split(maxsplit=1)
    assert int(pods) > 0
    assert module.startswith(str(installed))


def test_it_loads_no_library_of_the_build(installed):
    (package,) = installed.glob("lib/python*/site-packages/provsim")
    assert (package / "py.typed").exists()
    loaded = dict(re.findall(r"(\S+) => (.*)", output_of("ldd", package / "bin/provsim")))
    assert any(name.startswith("libsimdjson") for name in loaded)
    assert {
        name for name, path in loaded.items() if not OF_ANY_SYSTEM.match(name) and str(package) not in path
    } == set()


def test_auditwheel_finds_it_fit_for_manylinux(wheel):
    report = " ".join(output_of(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert 'consistent with the following platform tag: "manylinux_' in report
