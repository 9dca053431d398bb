import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time

import pytest
from conftest import ROOT
from control_plane import control_plane

SECRET = "hush-hush"


def crd(group, kind, plural):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Cluster",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def plane(environment):
    """The cluster of the scenario `inflate`, with a secret in each place that can hold one."""
    with control_plane(None, ["ServiceAccount"], authorization="RBAC", more_users={"narrow": "narrow"}) as plane:
        environment["KUBECONFIG"] = str(plane.kubeconfig)

        def kubectl(*words, text=None):
            return subprocess.run(
                ["kubectl", *words], input=text, env=environment, check=True, text=True, stdout=subprocess.PIPE
            ).stdout

        kinds = [
            crd("karpenter.sh", "NodePool", "nodepools"),
            crd("karpenter.k8s.aws", "EC2NodeClass", "ec2nodeclasses"),
        ]
        kubectl("apply", "-f", "-", text="\n".join(map(json.dumps, kinds)))
        kubectl("wait", "--for=condition=Established", "crd", "--all")
        kubectl("apply", "-f", str(ROOT / "scenarios/inflate/cluster.yaml"))
        kubectl("scale", "deployment/inflate", "--replicas=5")
        kubectl("set", "env", "deployment/inflate", f"PASSWORD={SECRET}")
        kubectl("annotate", "deployment/inflate", f"note={SECRET}")
        kubectl("create", "secret", "generic", "keys", f"--from-literal=key={SECRET}")
        kubectl("create", "configmap", "settings", "--namespace=kube-system", f"--from-literal=key={SECRET}")
        plane.kubectl = kubectl
        yield plane


def config_with(plane, path, **changes):
    config = json.loads(plane.kubeconfig.read_text())
    config["users"][0]["user"] |= changes.get("user", {})
    config["clusters"][0]["cluster"] |= changes.get("cluster", {})
    path.write_text(json.dumps(config))
    return path


def test_a_recording_has_no_secret_and_predicts_like_the_manifests(plane, provsim, tmp_path):
    done = provsim("record", "--context", "local", "--out", tmp_path / "r.json")
    assert SECRET not in (tmp_path / "r.json").read_text()
    assert "the cluster has no kind scaledobjects.keda.sh, so a replay" in done.stderr
    recorded = provsim("predict", "-o", "json", tmp_path / "r.json").stdout
    written = provsim("predict", "-o", "json", ROOT / "scenarios/inflate/cluster.yaml", "--scale", "*/inflate=5").stdout
    assert json.loads(recorded)["newNodes"] == json.loads(written)["newNodes"] != []


def dump_as_the_manual_says(folder, environment):
    lines = re.search(r"^kubectl get -A -o json nodes,.*\n.*", (ROOT / "docs/inputs.md").read_text(), re.MULTILINE)[0]
    subprocess.run(["sh", "-ec", lines], cwd=folder, env=environment, check=True)
    return folder / "cluster.json"


def test_the_dump_in_the_manual_has_the_kinds_of_karpenter(plane, provsim, environment, tmp_path):
    dump = dump_as_the_manual_says(tmp_path, environment)
    assert json.loads(provsim("predict", "-o", "json", dump).stdout)["newNodes"] != []


def test_the_dump_in_the_manual_works_without_karpenter(provsim, environment, tmp_path):
    with control_plane(None, ["ServiceAccount"]) as bare:
        dump = dump_as_the_manual_says(tmp_path, environment | {"KUBECONFIG": str(bare.kubeconfig)})
    assert json.loads(provsim("predict", "-o", "json", dump).stdout)["newNodes"] == []


def test_a_reader_with_few_rights_is_told_what_each_lack_costs(plane, provsim, tmp_path):
    narrow = config_with(plane, tmp_path / "a config; with $(odd) words", user={"token": "narrow"})
    assert "may read nothing" in provsim("record", "--kubeconfig", narrow, status=2).stderr
    plane.kubectl("create", "clusterrole", "lister", "--verb=list", "--resource=nodes,pods,deployments")
    plane.kubectl("create", "clusterrolebinding", "lister", "--clusterrole=lister", "--user=narrow")
    done = provsim("record", "--kubeconfig", narrow)
    assert "reading daemonsets.apps is forbidden, so new nodes set no room aside" in done.stderr
    assert '"kind":"Deployment"' in done.stdout


def test_a_failed_run_leaves_the_earlier_file(plane, provsim, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server = f"https://127.0.0.1:{deaf.getsockname()[1]}"
        config = config_with(plane, tmp_path / "config", cluster={"server": server})
        (tmp_path / "r.json").write_text("earlier")
        done = provsim("record", "--kubeconfig", config, "--out", tmp_path / "r.json", status=2)
    assert "kubectl get nodes fails" in done.stderr
    assert (tmp_path / "r.json").read_text() == "earlier"
    assert sorted(each.name for each in tmp_path.iterdir()) == ["config", "r.json"]
    assert "nowhere" in provsim("record", "--context", "nowhere", status=2).stderr
    assert "not on the PATH" in provsim("record", PATH=str(tmp_path), status=2).stderr


def test_the_kinds_of_operators_and_the_autoscalers_own_namespace_are_read(provsim, environment):
    container = {"name": "main", "image": "autoscaling/cluster-autoscaler:v1.33.0", "args": ["--namespace", "scaling"]}
    labels = {"app": "a"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    spec = {"replicas": 3, "selector": {"matchLabels": labels}, "template": template}
    metadata = {"name": "cluster-autoscaler-priority-expander", "namespace": "scaling"}
    rollouts = crd("argoproj.io", "Rollout", "rollouts")
    rollouts["spec"]["scope"] = "Namespaced"
    objects = [
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"priorities": "50: [big]"}},
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "autoscaler"}, "spec": spec},
        {"apiVersion": "argoproj.io/v1", "kind": "Rollout", "metadata": {"name": "web"}, "spec": spec},
    ]
    with control_plane(None, ["ServiceAccount"]) as bare:
        config = str(bare.kubeconfig)
        for words, given in (
            ("create namespace scaling", []),
            ("apply -f -", [rollouts]),
            ("wait --for=condition=Established crd --all", []),
            ("apply -f -", objects),
        ):
            text = "\n".join(map(json.dumps, given))
            subprocess.run(
                ["kubectl", *words.split()], input=text, env=environment | {"KUBECONFIG": config}, check=True, text=True
            )
        recording = provsim("record", "--kubeconfig", config).stdout
    assert "cluster-autoscaler-priority-expander" in recording
    assert "Rollout.argoproj.io" in recording


@pytest.mark.parametrize(("kind", "failures", "status"), [("pods", 2, 0), ("pods", 3, 2), ("events", 3, 0)])
def test_an_error_of_the_server_is_retried(plane, provsim, environment, tmp_path, kind, failures, status):
    log = tmp_path / "failures"
    log.touch()
    (tmp_path / "kubectl").write_text(
        f'#!/bin/sh\nif [ "$2" = {kind} ] && [ "$(wc -l < "{log}")" -lt {failures} ]; then\n'
        f'  echo "Error from server (Timeout): too slow" | tee -a "{log}" >&2; exit 1\nfi\n'
        f'exec "{shutil.which("kubectl")}" "$@"\n'
    )
    (tmp_path / "kubectl").chmod(0o755)
    done = provsim("record", PATH=f"{tmp_path}{os.pathsep}{environment['PATH']}", status=status)
    assert ("reading events fails" in done.stderr) == (kind == "events")
    assert ("kubectl get pods fails" in done.stderr) == (status == 2)


def test_the_kubectl_plugin_reads_the_current_context(plane, driver, environment, tmp_path):
    shutil.copy(ROOT / "libsim/driver/kubectl-provsim", tmp_path)
    (tmp_path / "provsim").symlink_to(driver)
    variables = environment | {"PATH": f"{tmp_path}{os.pathsep}{environment['PATH']}"}
    words = ["kubectl", "provsim", "explain", "--unavailable", "spot/*"]
    assert "5 pods Pending" in subprocess.run(words, env=variables, check=True, capture_output=True, text=True).stdout


def test_a_watch_that_is_interrupted_gives_a_timeline_to_replay(plane, driver, provsim, environment, tmp_path):
    # A wrapper logs the calls, which shows how far the watch has got, and that it only reads.
    log = tmp_path / "calls"
    log.touch()
    (tmp_path / "kubectl").write_text(f'#!/bin/sh\necho "$1 $2" >> "{log}"\nexec "{shutil.which("kubectl")}" "$@"\n')
    (tmp_path / "kubectl").chmod(0o755)
    words = [driver, "record", "--watch", "5m", "--interval", "1s", "--out", tmp_path / "t.json"]

    def wait_for_look(number):
        while log.read_text().count("get nodes") < number and watch.poll() is None:
            time.sleep(0.05)
        return log.read_text().count("get nodes")

    with subprocess.Popen(words, env=environment | {"PATH": str(tmp_path)}) as watch:
        wait_for_look(2)
        plane.kubectl("scale", "deployment/inflate", "--replicas=9")
        wait_for_look(wait_for_look(0) + 2)
        watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0
    assert all(line.startswith(("get ", "api-resources ")) for line in log.read_text().splitlines())
    summary = json.loads(provsim("replay", "-o", "json", "--duration", "10m", tmp_path / "t.json").stdout)["summary"]
    assert summary["runningPods"] == 9


def test_a_review_applies_the_change_to_the_live_cluster(plane, provsim, tmp_path):
    plane.kubectl("scale", "deployment/inflate", "--replicas=5")
    base = ROOT / "scenarios/inflate/cluster.yaml"
    head = tmp_path / "cluster.yaml"
    head.write_text("\n---\n".join(each for each in base.read_text().split("\n---\n") if "kind: NodePool" not in each))
    result = json.loads(provsim("review", "--live", "--base", base, "--head", head, "-o", "json", status=1).stdout)
    assert result["summary"]["pendingPods"] == 5
