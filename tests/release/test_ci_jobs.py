"""Runs the step of action.yml and the script of the GitLab job on clones of a local repository."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any

import pytest
import yaml  # type: ignore[import-untyped, unused-ignore]
from conftest import RELEASE, ROOT, output_of

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
GITLAB_JOB = yaml.safe_load((ROOT / "tools/ci/gitlab.yml").read_text())[".provsim-review"]
MARKER = "<!-- provsim review: default -->"
FOLDER = "the manifests"

POOL = """\
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms: [{alias: al2023@v20260601}]
  subnetSelectorTerms: [{tags: {cluster: test}}]
  securityGroupSelectorTerms: [{tags: {cluster: test}}]
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
"""


def git(folder: Path, *words: str) -> str:
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false")
    return output_of("git", *identity, *words, cwd=folder).strip()


def commit_deployment(folder: Path, name: str, cpu: str) -> None:
    container = {"name": "main", "image": "example/app:1", "resources": {"requests": {"cpu": cpu}}}
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}}
    spec = {"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": template}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}
    (folder / FOLDER / f"{name}.yaml").write_text(yaml.safe_dump(deployment))
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--message", f"Give {name} {cpu} CPUs")


@pytest.fixture(scope="module")
def origin(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Three branches leave main at the tag `fork`. Then main mends `legacy`, whose pods fitted on no node.

    So against main's tip, rather than the merge base, even the branch `good` would seem to break `legacy`.
    """
    folder = tmp_path_factory.mktemp("origin")
    git(folder, "init", "--quiet", "--initial-branch=main")
    (folder / FOLDER).mkdir()
    (folder / FOLDER / "pool.yaml").write_text(POOL)
    commit_deployment(folder, "legacy", "64")
    commit_deployment(folder, "web", "1")
    git(folder, "tag", "fork")
    commit_deployment(folder, "legacy", "1")
    for branch, cpu in (("good", "900m"), ("bad", "32"), ("broken", "2")):
        git(folder, "switch", "--quiet", "--create", branch, "fork")
        git(folder, "commit", "--quiet", "--allow-empty", "--message", f"Start {branch}")
        if branch == "broken":
            (folder / ".provsim.yaml").write_text("{")
        commit_deployment(folder, "web", cpu)
        git(folder, "switch", "--quiet", "--create", f"merged-{branch}", "main")
        git(folder, "merge", "--quiet", "--no-edit", branch)
    return folder


@dataclass
class Step:
    status: int
    log: str
    outputs: dict[str, str]
    summary: str


@dataclass
class Runner:
    origin: Path
    program: Path
    home: Path

    def __post_init__(self) -> None:
        (self.home / "bin").mkdir()
        (self.home / "bin/gh").symlink_to(Path(__file__).with_name("fake_gh.py"))
        (self.home / "comments.json").write_text("[]")
        self.clone = self.home / "clone"

    def commit(self, revision: str) -> str:
        return git(self.origin, "rev-parse", revision)

    def comments(self) -> list[str]:
        return [each["body"] for each in json.loads((self.home / "comments.json").read_text())]

    def check_out(self, revision: str) -> None:
        """As the forges do: one commit, with no branch and no parents."""
        shutil.rmtree(self.clone, ignore_errors=True)
        git(self.home, "init", "--quiet", "--initial-branch=main", "clone")
        git(self.clone, "remote", "add", "origin", self.origin.as_uri())
        git(self.clone, "fetch", "--quiet", "--no-tags", "--depth=1", "origin", self.commit(revision))
        git(self.clone, "checkout", "--quiet", "FETCH_HEAD")

    def pull_request(self, branch: str, base: str = "main") -> dict[str, str]:
        return {
            "github.event.pull_request.base.sha": self.commit(base),
            "github.event.pull_request.head.sha": self.commit(branch),
            "github.event.pull_request.number": "7",
        }

    def shell(self, script: str, variables: dict[str, str]) -> subprocess.CompletedProcess[str]:
        path = os.pathsep.join([str(self.home / "bin"), str(ROOT / "tools/ci"), os.environ["PATH"]])
        words = ["bash", "-e", "-o", "pipefail", "-c", script]
        variables = {"PATH": path, "HOME": str(self.home), **variables}
        return subprocess.run(words, cwd=self.clone, env=variables, capture_output=True, text=True)

    def action(self, context: dict[str, str], server: str = "file:///nowhere", **given: str) -> Step:
        context = {"github.token": "job", "github.event.repository.default_branch": "main", **context}

        def evaluate(text: str) -> str:
            if not text.startswith("${{"):
                return text
            return next(filter(None, (context.get(name.strip()) for name in text.strip("${}").split("||"))), "")

        given = {"program": str(self.program), "paths": FOLDER, **given}
        for name, declared in ACTION["inputs"].items():
            context[f"inputs.{name}"] = given.pop(name.replace("-", "_"), evaluate(declared.get("default", "")))
        assert not given
        (step,) = ACTION["runs"]["steps"]
        scratch = Path(tempfile.mkdtemp(dir=self.home))
        outputs, summary = scratch / "outputs", scratch / "summary"
        outputs.touch()
        summary.touch()
        done = self.shell(
            step["run"],
            {name: evaluate(value) for name, value in step["env"].items()}
            | {
                "FAKE_COMMENTS": str(self.home / "comments.json"),
                "GITHUB_ACTION_PATH": str(ROOT),
                "GITHUB_OUTPUT": str(outputs),
                "GITHUB_REPOSITORY": "OWNER/manifests",
                "GITHUB_SERVER_URL": server,
                "GITHUB_STEP_SUMMARY": str(summary),
                "RUNNER_TEMP": str(scratch),
            },
        )
        for line in outputs.read_text().splitlines():
            name, _, value = line.partition("=")
            context[f"steps.{step['id']}.outputs.{name}"] = value
        values = {name: evaluate(declared["value"]) for name, declared in ACTION["outputs"].items()}
        return Step(done.returncode, done.stdout + done.stderr, values, summary.read_text())

    def review(self, branch: str, **given: str) -> Step:
        self.check_out(f"merged-{branch}")
        return self.action(self.pull_request(branch), **given)

    def fake_program(self, script: str) -> str:
        """`script` has the report's path in $report."""
        path = self.home / "fake"
        path.write_text(f"#!/bin/sh\nreport=${{3#--markdown=}}\n{script}\n")
        path.chmod(0o755)
        return str(path)

    def base_for(self, context: dict[str, str], **given: str) -> str:
        step = self.action(context, program=self.fake_program('echo "${2#--base=}" >"$report"'), **given)
        assert step.status == 0, step.log
        return step.summary.strip()


@pytest.fixture
def runner(origin: Path, unpacked: Path, tmp_path: Path) -> Runner:
    return Runner(origin, unpacked / "bin/provsim", tmp_path)


@pytest.fixture
def server(tmp_path: Path) -> Iterator[str]:
    """Serves the folder `site`, which has the release where GitHub would."""
    (wheel,) = RELEASE.glob("*.whl")
    shutil.copytree(RELEASE, tmp_path / f"site/OWNER/provsim/releases/download/v{wheel.name.split('-')[1]}")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as http:
        threading.Thread(target=http.serve_forever).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_a_safe_change_passes_and_leaves_the_checkout_alone(runner: Runner) -> None:
    step = runner.review("good")
    assert (step.status, step.outputs["verdict"]) == (0, "pass"), step.log
    assert step.summary == Path(step.outputs["markdown"]).read_text()
    assert git(runner.clone, "status", "--porcelain") == ""
    assert runner.comments() == []


def test_an_unsafe_change_is_published_and_then_fails(runner: Runner) -> None:
    step = runner.review("bad", comment="true")
    assert (step.status, step.outputs["verdict"]) == (1, "fail"), step.log
    assert "web" in step.summary
    assert json.loads(Path(step.outputs["sarif"]).read_text())["runs"][0]["results"]
    assert runner.comments() == [f"{MARKER}\n{step.summary}"]


def test_fail_false_forgives_a_verdict_but_not_an_error(runner: Runner) -> None:
    step = runner.review("bad", fail="false")
    assert (step.status, step.outputs["verdict"]) == (0, "fail"), step.log
    step = runner.review("broken", fail="false")
    assert (step.status, step.outputs["verdict"], step.outputs["sarif"]) == (2, "error", "")
    assert ".provsim.yaml" in step.summary


def test_a_branch_is_not_blamed_for_what_main_did_since(runner: Runner) -> None:
    runner.check_out("good")
    step = runner.action(runner.pull_request("good"))
    assert step.outputs["verdict"] == "pass", step.log


def test_the_base_of_a_trial_merge_is_its_first_parent_even_if_the_event_is_older(runner: Runner) -> None:
    runner.check_out("merged-good")
    assert runner.base_for(runner.pull_request("good", base="fork")) == runner.commit("main")
    assert git(runner.clone, "rev-parse", "--is-shallow-repository") == "true"


@pytest.mark.parametrize(
    ("checkout", "field", "revision", "base"),
    [
        ("merged-good", "merge_group.base_sha", "main", "main"),
        ("good", "before", "good~1", "good~1"),
        ("good", "before", "fork", "fork"),
        ("good", "before", "bad", "fork"),  # a forced push
        ("good", "before", None, "fork"),  # a new branch
    ],
)
def test_the_base_of_other_events(runner: Runner, checkout: str, field: str, revision: str | None, base: str) -> None:
    runner.check_out(checkout)
    event = {f"github.event.{field}": runner.commit(revision) if revision else "0" * 40}
    assert runner.base_for(event) == runner.commit(base)


@pytest.mark.parametrize(("given", "base"), [("main", "fork"), ("origin/main", "fork"), ("HEAD~1", "good~1")])
def test_a_base_that_is_given_wins(runner: Runner, given: str, base: str) -> None:
    runner.check_out("good")
    assert runner.base_for(runner.pull_request("bad"), base=given) == runner.commit(base)


def test_a_whole_clone_needs_no_fetch(runner: Runner) -> None:
    git(runner.home, "clone", "--quiet", "--branch=good", str(runner.origin), "clone")
    git(runner.clone, "remote", "set-url", "origin", str(runner.home / "gone"))
    assert runner.base_for(runner.pull_request("good")) == runner.commit("fork")


def test_a_checkout_without_the_change_does_not_pass(runner: Runner) -> None:
    runner.check_out("main")  # what pull_request_target gets by default
    step = runner.action(runner.pull_request("bad"))
    assert step.status == 2
    assert "does not have the pull request's commit" in step.summary


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "name a base"),
        ({"base": "no-such-branch"}, "cannot fetch the base"),
        ({"base": "main", "paths": "no-such-folder"}, "no such file"),
        ({"base": "main", "policy": "no-such-policy.yaml"}, "no-such-policy.yaml"),
        ({"base": "main", "cluster": "no-such-dump.json"}, "no-such-dump.json"),
        ({"base": "main", "arguments": "--help"}, "wrote no report"),
        ({"base": "main", "program": "no-such-program"}, "no-such-program"),
        ({"comment": "yes"}, "true or false"),
        ({"comment_key": "a --> b"}, "comment-key"),
        ({"program": ""}, "Set program or release-url"),
    ],
)
def test_a_mistake_is_named(runner: Runner, given: dict[str, str], message: str) -> None:
    runner.check_out("good")
    step = runner.action({}, **given)
    assert step.status == 2
    assert message in step.log


def test_each_line_of_an_input_is_one_argument_as_typed(runner: Runner) -> None:
    echo = runner.fake_program('shift 4; printf "%s\\n" "$@" "token: $GH_TOKEN" >"$report"')
    step = runner.review("good", program=echo, paths="a b\n\n  $(pwd) \n", cluster="*", arguments="--region\n'x'; y")
    assert step.summary.splitlines() == ["--head=a b", "--head=$(pwd)", "*", "--region", "'x'; y", "token: "]
    assert all("${{" not in each["run"] for each in ACTION["runs"]["steps"])


@pytest.mark.parametrize("token", ["job", "personal"])
def test_one_comment_follows_the_pull_request(runner: Runner, token: str) -> None:
    of_another: dict[str, Any] = {"id": 1, "user": {"login": "other", "type": "User"}, "body": f"{MARKER} is neat"}
    (runner.home / "comments.json").write_text(json.dumps([of_another]))
    for branch in ("bad", "good", "broken"):
        step = runner.review(branch, comment="true", token=token)
        assert runner.comments() == [of_another["body"], f"{MARKER}\n{step.summary}"]
    runner.review("good", comment="true", token=token, comment_key="staging")
    assert len(runner.comments()) == 3


def test_a_token_that_cannot_comment_does_not_change_the_verdict(runner: Runner) -> None:
    step = runner.review("good", comment="true", token="read-only")
    assert step.status == 0
    assert "::warning" in step.log


def test_a_long_comment_is_cut_at_a_line(runner: Runner) -> None:
    step = runner.review("good", comment="true", program=runner.fake_program('seq -f "é %g é" 20000 >"$report"'))
    assert step.summary.endswith("é 20000 é\n")
    assert re.search(r"é \d+ é\n\nThe report is cut short", runner.comments()[0])


def test_it_downloads_the_release_of_its_own_version(runner: Runner, server: str) -> None:
    runner.check_out("merged-bad")
    context = runner.pull_request("bad") | {"github.action_repository": "OWNER/provsim"}
    step = runner.action(context, server, program="")
    assert step.outputs["verdict"] == "fail", step.log
    step = runner.action(context, server, program="", version="v99.0.0")
    assert step.status == 2
    assert f"cannot download {server}/OWNER/provsim/releases/download/v99.0.0/" in step.log


def test_an_archive_with_the_wrong_checksum_is_not_unpacked(runner: Runner, archive: Path) -> None:
    mirror = shutil.copytree(RELEASE, runner.home / "mirror")
    pinned = runner.review("good", program="", release_url=mirror.as_uri(), sha256="0" * 64)
    with (mirror / archive.name).open("ab") as file:
        file.write(b"\0")
    damaged = runner.review("good", program="", release_url=mirror.as_uri())
    for step in (pinned, damaged):
        assert step.status == 2
        assert f"the checksum of {archive.name}" in step.log
    assert not list(runner.home.rglob("bin/provsim"))


@pytest.mark.parametrize("merged", [False, True], ids=["branch", "merged results"])
@pytest.mark.parametrize(("branch", "status"), [("good", 0), ("bad", 1), ("broken", 2)])
def test_the_gitlab_job(runner: Runner, merged: bool, branch: str, status: int) -> None:
    (runner.home / "bin/provsim").symlink_to(runner.program)
    runner.check_out(f"merged-{branch}" if merged else branch)
    variables = {
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": runner.commit("fork"),
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": runner.commit("main") if merged else "",
    }
    done = runner.shell("\n".join(GITLAB_JOB["script"]), GITLAB_JOB["variables"] | variables)
    assert done.returncode == status, done.stderr
    (artifacts,) = GITLAB_JOB["artifacts"]["paths"]
    assert (runner.clone / artifacts / "review.md").read_text()


def test_the_workflows_and_scripts_pass_their_linters(tmp_path: Path) -> None:
    examples = re.findall(r"^```yaml\n(on:.*?)^```", (ROOT / "docs/ci.md").read_text(), re.DOTALL | re.MULTILINE)
    assert examples
    # Pointed at a local copy of the Action, actionlint also checks the inputs and outputs that an example uses.
    git(tmp_path, "init", "--quiet", "--initial-branch=main")
    shutil.copy(ROOT / "action.yml", tmp_path)
    workflows = shutil.copytree(ROOT / ".github/workflows", tmp_path / ".github/workflows")
    for number, text in enumerate(examples):
        (workflows / f"example-{number}.yml").write_text(re.sub(r"OWNER/provsim@\S+", "./", text))
    scripts = [ROOT / "tools" / name for name in ("ci/github", "ci/install", "ci/provsim-ci", "release/fetch-source")]
    for words in (["actionlint"], ["shellcheck", *map(str, scripts)]):
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
