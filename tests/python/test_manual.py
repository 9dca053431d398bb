"""Runs each provsim command that the manual or `--help` shows, on files with the names that they use."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, SCENARIOS, WATCHED, deployment

from provsim._driver import driver_path

PAGES = [ROOT / "README.md", SCENARIOS / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TOOLS = ("bash", "jq", "tar", "gzip", "python3")
NEEDS_A_SERVER = re.compile(r"catalog fetch|record --|--live")  # tests/live runs these; their tools are missing here


def blocks_in(page, language):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for each, text in blocks if each == language]


def commands_in(page):
    lines = "".join(blocks_in(page, "sh")).splitlines()
    return [line.removeprefix("build/") for line in lines if re.match(r"(build/|source <\()?provsim ", line)]


@pytest.fixture
def run(tmp_path):
    for folder in ("scenarios", "examples", "tests/recorded/closed-loop"):
        shutil.copytree(ROOT / folder, folder)
    for folder in ("bin", "instances", "gitops/clusters/prod", "vendor/redis"):
        os.makedirs(folder)
    Path("bin/provsim").symlink_to(driver_path())
    for tool in TOOLS:
        Path("bin", tool).symlink_to(shutil.which(tool))

    def in_shell(line):
        variables = {"PATH": str(tmp_path / "bin")}
        return subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True, env=variables)

    day = (SCENARIOS / "keda-day/scenario.yaml").read_text().replace("traffic", "scenarios/keda-day/traffic")
    day = day.replace(
        "shop.yaml, karpenter.yaml", "scenarios/keda-day/shop.yaml, scenarios/keda-day/karpenter.yaml, groups.json"
    )
    files = {
        "day.yaml": day,
        "calm.yaml": day,
        "drought.yaml": day + "  events: [{at: 9h, for: 1h, unavailable: '*/us-east-1a'}]\n",
        "groups.json": (SCENARIOS / "keda-day-groups/groups.yaml").read_text(),
        "new-app.yaml": json.dumps(deployment("new", 9)),
        "new-nodepool.yaml": (SCENARIOS / "keda-day/karpenter.yaml").read_text(),
        "changed-pool.yaml": (SCENARIOS / "keda-day/karpenter.yaml").read_text(),
        "timeline.json": WATCHED.read_text(),
        "problem.json": (ROOT / "examples/problem.json").read_text(),
        "gitops/clusters/prod/app.yaml": json.dumps(deployment("new", 9)),
        "etl.yaml": "{kind: SparkApplication, metadata: {name: etl, namespace: jobs}, spec: {type: Scala}}",
        "instances/a.vbp": "2\n10 10\n2\n5 3 4\n2 6 3\n",
        "pods.csv": "cpu_milli,memory_mib,num_gpu,gpu_milli\n4000,8192,1,1000\n",
        "nodes.csv": "cpu_milli,memory_mib,gpu,model\n96000,393216,8,G3\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    preparation = """set -e
        provsim record scenarios/web-scale-out/cluster.yaml --out cluster.json
        provsim predict cluster.json -o json > plan.json
        provsim predict cluster.json new-app.yaml -o json > changed.json"""
    assert in_shell(preparation).returncode == 0
    subprocess.run(["python3", "-B", ROOT / "bench/fidelity/make_catalog.py", "eu-west-1", "eu-west-1"], check=True)
    return in_shell


def check(run, line):
    done = run(line)
    if NEEDS_A_SERVER.search(line):
        assert "not on the PATH" in done.stderr, line
    else:
        may_fail = "--fail-on" in line or "--with" in line or " review " in line
        assert done.returncode in ((0, 1) if may_fail else (0,)), f"{line}\n{done.stderr}{done.stdout}"


@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.stem)
def test_the_commands_of_a_page_run(run, page):
    for line in commands_in(page):
        check(run, line)


def test_the_examples_of_every_command_run(run):
    commands = re.findall(r"^  (\w+(?: fetch)?)  ", run("provsim --help").stdout, re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        examples = re.findall(r"^  (provsim .*)", run(f"provsim {command} --help").stdout, re.MULTILINE)
        assert examples, command
        for line in examples:
            check(run, line)


def test_the_output_that_is_shown_is_real(run):
    sessions = [text for page in PAGES for text in blocks_in(page, "") if text.startswith("$ provsim")]
    assert sessions
    for session in sessions:
        line, _, shown = session.removeprefix("$ ").partition("\n")
        assert run(line).stdout.startswith(re.split(r"^ *\.\.\.$", shown, flags=re.MULTILINE)[0]), line


@pytest.mark.filterwarnings("ignore::provsim.InputWarning")
def test_the_python_examples_run(run, capsys):
    exec("".join(blocks_in(ROOT / "docs/python.md", "python")), {})
    assert "VolumeZoneHasNoCapacity" in capsys.readouterr().out


def test_links_lead_somewhere():
    for page in PAGES:
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if heading:
                titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
                    page.name
                )
