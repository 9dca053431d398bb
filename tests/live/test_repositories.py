"""Repositories of each shape, rendered by the real Kustomize and Helm."""

import json
import shutil
import socket
from collections import Counter

import pytest
from conftest import ROOT

URL = "https://example.com/acme/gitops.git"
CHART_TEMPLATE = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Release.Name }}"}
spec:
  replicas: {{ .Values.replicas }}
  template: {spec: {containers: [{name: main}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: probe, annotations: {helm.sh/hook: test}}
spec: {containers: [{name: main}]}
"""


def deployment(name, replicas=1):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main"}]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def chart(folder, name="web", **description):
    return {
        f"{folder}/Chart.yaml": {"apiVersion": "v2", "name": name, "version": "1.0.0", **description},
        f"{folder}/values.yaml": {"replicas": 2},
        f"{folder}/templates/all.yaml": CHART_TEMPLATE,
    }


def application(name, **spec):
    destination = {"server": "https://kubernetes.default.svc", "namespace": name}
    body = {"metadata": {"name": name}, "spec": {"destination": destination, **spec}}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", **body}


def application_set(generator, name, path, **more):
    template = application(name, source={"repoURL": URL, "path": path})
    spec = {"generators": [generator], "template": template, **more}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "set"}, "spec": spec}


def flux(kind, name, **spec):
    group = "helm" if kind == "HelmRelease" else "kustomize"
    metadata = {"name": name, "namespace": "flux-system"}
    return {"apiVersion": f"{group}.toolkit.fluxcd.io/v1", "kind": kind, "metadata": metadata, "spec": spec}


FLUX_SOURCE = {"kind": "GitRepository", "name": "flux-system"}
BASE = {"base/kustomization.yaml": {"resources": ["web.yaml"]}, "base/web.yaml": deployment("web")}


def overlay(name, replicas):
    patch = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": replicas}}
    kustomization = {"namespace": name, "resources": ["../../base"], "patches": [{"path": "patch.yaml"}]}
    return {f"overlays/{name}/kustomization.yaml": kustomization, f"overlays/{name}/patch.yaml": patch}


@pytest.fixture
def repository(tmp_path):
    def write(files):
        top = tmp_path / "gitops"
        (top / ".git").mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return top

    return write


@pytest.fixture
def pods(provsim):
    """The pods of each workload, and what was not checked. With no node, all the pods are Pending."""

    def count(*words):
        result = json.loads(provsim("predict", "-o", "json", *words).stdout)
        reasons = [f"{each['object']}: {each['reason']}" for each in result["notChecked"]]
        return dict(Counter(each["workload"] for each in result["pending"])), reasons

    return count


def test_each_overlay_is_rendered_once_and_its_base_and_patches_never(repository, pods):
    top = repository(BASE | overlay("dev", 2) | overlay("prod", 5))
    assert pods(top) == ({"dev/web": 2, "prod/web": 5}, [])
    assert pods(top / "overlays/prod") == pods(top / "overlays/prod/kustomization.yaml") == ({"prod/web": 5}, [])


def test_of_two_overlays_for_one_object_production_counts_and_the_other_is_not_checked(repository, pods):
    overlays = {
        f"{name}/kustomization.yaml": {"resources": ["../base"], "replicas": [{"name": "web", "count": count}]}
        for name, count in (("prod", 3), ("staging", 2))
    }
    counts, reasons = pods(repository(BASE | overlays))
    assert counts == {"default/web": 3}
    assert "name the folder of one cluster" in reasons[0]


def test_a_chart_makes_no_pod_of_its_test_hook(repository, pods):
    assert pods(repository(chart("charts/web"))) == ({"default/web": 2}, [])


def test_a_remote_dependency_is_named_until_it_is_mapped(repository, pods, tmp_path):
    dependencies = [
        {"name": "cache", "version": "9.9.9", "repository": "https://charts.example.com"},
        {"name": "off", "version": "1.0.0", "repository": "https://charts.example.com", "condition": "off.enabled"},
    ]
    files = chart("web", dependencies=dependencies) | {"web/values.yaml": {"replicas": 2, "off": {"enabled": False}}}
    top = repository(files | chart("../cache", "cache") | {"../cache/templates/all.yaml": deployment("cache", 3)})
    counts, reasons = pods(top)
    assert counts == {"default/web": 2}
    assert [each.split("; ")[-1] for each in reasons] == ["give a copy with --chart cache=DIR"]
    assert pods(top, "--chart", f"cache={tmp_path / 'cache'}") == ({"default/web": 2, "default/cache": 3}, [])


def test_a_remote_base_is_never_fetched_and_may_be_mapped(repository, pods, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        remote = f"http://127.0.0.1:{server.getsockname()[1]}/acme/platform"
        files = {"kustomization.yaml": {"resources": ["own.yaml", f"{remote}//base?ref=v1"]}}
        top = repository(files | {"own.yaml": deployment("own")} | {f"../platform/{k}": v for k, v in BASE.items()})
        counts, reasons = pods(top)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert counts == {"default/own": 1}
    assert "it is remote" in reasons[0]
    assert pods(top, "--chart", f"{remote}={tmp_path / 'platform'}") == ({"default/own": 1, "default/web": 1}, [])


def test_no_program_that_a_repository_names_is_run(repository, pods, tmp_path):
    function = {"config.kubernetes.io/function": "exec:\n  path: ./make.sh\n"}
    generator = {"apiVersion": "acme/v1", "kind": "Maker", "metadata": {"name": "m", "annotations": function}}
    top = repository(
        {
            "app/kustomization.yaml": {"resources": ["web.yaml"], "generators": ["maker.yaml"]},
            "app/web.yaml": deployment("web"),
            "app/maker.yaml": generator,
            "app/make.sh": f"#!/bin/sh\ntouch {tmp_path / 'ran'}\n",
            "plugged.yaml": application("plugged", source={"repoURL": URL, "path": "app", "plugin": {"name": "sh"}}),
        }
    )
    (top / "app/make.sh").chmod(0o755)
    counts, reasons = pods(top)
    assert counts == {"default/web": 1}
    assert len(reasons) == 2 and all("runs none" in each for each in reasons)
    assert not (tmp_path / "ran").exists()


def test_kustomize_inflates_a_chart_that_is_at_hand(repository, pods):
    charts = [{"name": "web", "releaseName": "shop", "valuesInline": {"replicas": 4}}]
    assert pods(repository(chart("charts/web") | {"kustomization.yaml": {"helmCharts": charts}})) == (
        {"default/shop": 4},
        [],
    )


def test_an_app_of_apps_leads_to_overlays_and_charts_with_their_values(repository, pods):
    helm = {"valueFiles": ["$values/envs/prod.yaml"]}
    sources = [{"repoURL": URL, "path": "charts/web", "helm": helm}, {"repoURL": URL, "ref": "values"}]
    apps = {
        "root.yaml": application("root", source={"repoURL": URL, "path": "apps"}),
        "apps/shop.yaml": application("shop", sources=sources),
        "apps/prod.yaml": application("prod", source={"repoURL": URL, "path": "overlays/prod"}),
        "apps/far.yaml": application("far", source={"repoURL": "https://charts.example.com", "chart": "redis"}),
        "envs/prod.yaml": {"replicas": 6},
    }
    top = repository(BASE | overlay("prod", 5) | chart("charts/web") | apps)
    for given in (top, top / "root.yaml"):
        counts, reasons = pods(given)
        assert counts == {"shop/shop": 6, "prod/web": 5}
        assert [each.split(": ")[0] for each in reasons] == ["Application root/far"]


@pytest.mark.parametrize(
    ("generator", "name", "more"),
    [
        ({"list": {"elements": [{"team": "a"}, {"team": "b"}]}}, "{{team}}", {}),
        (
            {"git": {"repoURL": URL, "directories": [{"path": "teams/*"}, {"path": "teams/c", "exclude": True}]}},
            "{{path.basename}}",
            {},
        ),
        (
            {
                "merge": {
                    "mergeKeys": ["id"],
                    "generators": [
                        {"list": {"elements": [{"id": "1", "team": "a"}, {"id": "2", "team": "c"}]}},
                        {"list": {"elements": [{"id": "2", "team": "b"}, {"id": "3", "team": "c"}]}},
                    ],
                }
            },
            "{{team}}",
            {},
        ),
        ({"list": {"elements": [{"team": "A"}, {"team": "B"}]}}, "{{ .team | lower }}", {"goTemplate": True}),
    ],
)
def test_an_application_set_makes_an_application_of_each_element(repository, pods, generator, name, more):
    teams = {f"teams/{each}/web.yaml": deployment("web", count) for each, count in (("a", 1), ("b", 2), ("c", 3))}
    top = repository(teams | {"set.yaml": application_set(generator, name, f"teams/{name}", **more)})
    assert pods(top / "set.yaml") == ({"a/web": 1, "b/web": 2}, [])


def test_a_cluster_generator_goes_by_its_secret_or_else_by_variables(repository, pods):
    generator = {"clusters": {"selector": {"matchExpressions": [{"key": "acme.io/env", "operator": "Exists"}]}}}
    env = "{{metadata.labels.acme.io/env}}"
    labels = {"argocd.argoproj.io/secret-type": "cluster", "acme.io/env": "prod"}
    files = {
        "set.yaml": application_set(generator, "web", f"overlays/{env}"),
        "secret.yaml": {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "c", "labels": labels}},
    }
    top = repository(BASE | overlay("dev", 2) | overlay("prod", 5) | files)
    assert pods(top / "set.yaml", top / "secret.yaml") == ({"prod/web": 5}, [])
    assert pods(top / "set.yaml", "--var", "acme.io/env=dev") == ({"dev/web": 2}, [])


def test_a_path_that_depends_on_an_unknown_annotation_is_not_guessed(repository, pods):
    applications = application_set({"clusters": {}}, "web", "{{ .metadata.annotations.top }}base", goTemplate=True)
    top = repository(BASE | {"set.yaml": applications})
    assert "--var top=VALUE" in pods(top / "set.yaml")[1][-1]
    assert pods(top / "set.yaml", "--var", "top=./") == ({"web/web": 1}, [])


def test_a_folder_overrides_the_settings_of_its_application(repository, pods):
    files = {
        "app.yaml": application("shop", source={"repoURL": URL, "path": "web"}),
        "web/.argocd-source-shop.yaml": {"helm": {"parameters": [{"name": "replicas", "value": "9"}]}},
    }
    assert pods(repository(chart("web") | files)) == ({"shop/shop": 9}, [])


def test_flux_applies_nothing_that_is_suspended(repository, pods):
    idle = flux("Kustomization", "idle", path="./base", sourceRef=FLUX_SOURCE, suspend=True)
    counts, reasons = pods(repository(BASE | {"idle.yaml": idle, "api.yaml": deployment("api")}))
    assert counts == {"default/api": 1}
    assert "it is suspended" in reasons[0]


def test_flux_substitutes_after_the_build_and_sets_the_namespace(repository, pods):
    post_build = {"substitute": {"WEB": "4"}, "substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    release = {"chart": {"spec": {"chart": "./charts/web", "sourceRef": FLUX_SOURCE}}, "values": {"replicas": 7}}
    files = {
        "clusters/prod/apps.yaml": flux(
            "Kustomization", "apps", path="./apps", sourceRef=FLUX_SOURCE, targetNamespace="shop", postBuild=post_build
        ),
        "clusters/prod/vars.yaml": {"kind": "ConfigMap", "metadata": {"name": "vars"}, "data": {"API": "3"}},
        "clusters/prod/release.yaml": flux("HelmRelease", "web", targetNamespace="data", **release),
        "apps/web.yaml": deployment("web", "${WEB}"),
        "apps/api.yaml": deployment("api", "${API}"),
        "apps/jobs.yaml": deployment("jobs", "${JOBS:=2}"),
    }
    top = repository(files | chart("charts/web"))
    expected = ({"shop/web": 4, "shop/api": 3, "shop/jobs": 2, "data/data-web": 7}, [])
    assert pods(top / "clusters/prod") == pods(top) == expected


def test_a_variable_is_filled_before_kustomize_reads_the_file(repository, pods, provsim):
    top = repository(BASE | {"base/web.yaml": deployment("web", "__COUNT__")})
    assert pods(top, "--var", "COUNT=3") == ({"default/web": 3}, [])
    assert "--var COUNT=VALUE" in provsim("predict", top, status=2).stderr


def test_a_package_that_fails_does_not_stop_the_others(repository, pods):
    counts, reasons = pods(repository(BASE | chart("web") | {"web/templates/all.yaml": "{{ nonsense }}"}))
    assert counts == {"default/web": 1}
    assert "`helm template` fails" in reasons[0]


def test_a_missing_program_is_named_with_how_to_install_it(repository, provsim, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/env").symlink_to(shutil.which("env"))
    for files, package in ((BASE, "kubernetes-client"), (chart("a-chart"), "kubernetes-helm")):
        folder = repository(files) / next(iter(files)).split("/")[0]
        assert package in provsim("predict", folder, PATH=str(tmp_path / "bin"), status=2).stderr


def test_a_review_renders_both_sides_and_points_at_the_changed_patch(repository, provsim, tmp_path):
    pool = {"base/pool.yaml": (ROOT / "tests/changes/base/pool.yaml").read_text()}
    files = BASE | pool | {"base/kustomization.yaml": {"resources": ["web.yaml", "pool.yaml"]}}
    base = repository(files | overlay("prod", 2)).rename(tmp_path / "before")
    head = repository(files | overlay("prod", -2))
    sides = ["--base", base / "overlays/prod", "--head", head / "overlays/prod"]
    (finding,) = [
        each
        for each in json.loads(provsim("review", *sides, "-o", "json", status=1).stdout)["findings"]
        if each["severity"] == "error"
    ]
    assert finding["rule"] == "Rejected"
    assert finding["file"].endswith("gitops/overlays/prod/patch.yaml")


def test_a_review_follows_a_value_through_its_chart(repository, provsim, tmp_path):
    base = repository(chart("web")).rename(tmp_path / "before")
    head = repository(chart("web") | {"web/values.yaml": "name: web\nreplicas: many\n"})
    result = json.loads(provsim("review", "--base", base, "--head", head, "-o", "json", status=1).stdout)
    assert result["findings"][0]["file"].endswith("gitops/web/values.yaml")
    assert result["findings"][0]["line"] == 2
    assert all(each["file"] for each in result["findings"])


def test_a_review_blames_no_unchanged_file_whose_path_holds_a_sides_name(repository, provsim, tmp_path, monkeypatch):
    repository(chart("web")).rename(tmp_path / "b")
    repository(chart("web") | {"web/values.yaml": "replicas: many\n"}).rename(tmp_path / "h")
    monkeypatch.chdir(tmp_path)
    result = json.loads(provsim("review", "--base", "b", "--head", "h", "-o", "json", status=1).stdout)
    assert {each["file"] for each in result["findings"]} == {"h/web/values.yaml"}
