"""Changes whose harm, or lack of it, is easy to miss."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from test_review import FOLDER, edit, review, rules, write_sides

import provsim

pytestmark = pytest.mark.filterwarnings("ignore::provsim.InputWarning")
DISCOVERY = "--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/shop"


def manifest(version, kind, name, **body):
    return "---\n" + json.dumps(
        {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}, **body}
    )


def cluster(folder=FOLDER / "base"):
    provsim.replay(folder, duration="1h", final_snapshot="cluster.json")
    return ["cluster.json"]


def messages(result):
    return " ".join(result.findings.message)


def git(*words):
    subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *words], check=True)


def review_groups(*edits, before=()):
    write_sides({"folder": "groups", "before": before, "edits": edits}, Path())
    return provsim.review(*cluster("base"), base="base", head="head")


def autoscaler(*flags):
    container = {"name": "main", "image": "registry.k8s.io/autoscaling/cluster-autoscaler:v1.33.0", "args": flags}
    template = {"metadata": {"labels": {"app": "ca"}}, "spec": {"containers": [container]}}
    spec = {"selector": {"matchLabels": {"app": "ca"}}, "template": template}
    return ["ca.yaml", None, manifest("apps/v1", "Deployment", "cluster-autoscaler", spec=spec)]


CAP = manifest("v1", "LimitRange", "cap", spec={"limits": [{"type": "Container", "max": {"memory": "3Gi"}}]})


def test_a_limit_range_that_refuses_the_next_pod_of_a_stateful_set_fails():
    result = review(["cap.yaml", None, CAP], before=[["report.yaml"]])
    assert rules(result) == {"PodsIrreplaceable"}
    assert "shop/db" in messages(result)


def test_pods_on_nodes_that_no_autoscaler_owns_meet_admission_too():
    write_sides({"folder": "groups", "edits": [["cap.yaml", None, CAP.replace("3Gi", "512Mi")]]}, Path())
    assert rules(provsim.review(base="base", head="head", autoscaler="none")) == {"PodsIrreplaceable"}


@pytest.mark.parametrize("tag", ["shop", "builds"])
def test_a_new_class_has_the_zones_of_the_cluster(tag):
    spec = (FOLDER / "base/class.yaml").read_text().partition("status:")[0]
    new_class = spec.replace("name: default", "name: ci").replace("discovery: shop", f"discovery: {tag}")
    pool = (FOLDER / "base/pool.yaml").read_text().replace("general", "ci").replace("name: default", "name: ci")
    edits = [["ci.yaml", None, f"{new_class}---\n{pool}"], ["db.yaml", "replicas: 3", "replicas: 7"]]
    result = review(*edits, inputs=cluster())
    assert result.ok, messages(result)
    assert {each["fault"] for each in result.data["faults"]} == {"spot/*", *(f"*/us-east-1{each}" for each in "abc")}
    assert any("us-east-1a, us-east-1b, us-east-1c" in each for each in result.warnings) == (tag != "shop")


def test_subnets_that_cannot_be_resolved_are_no_plain_pass():
    old = "subnetSelectorTerms:\n    - tags: {karpenter.sh/discovery: shop}"
    assert rules(review(["class.yaml", old, old.replace("shop", "shpo")], inputs=cluster()), "warning") == {
        "NotChecked"
    }


@pytest.mark.parametrize(("old", "new"), [("autoscaler/shop", "autoscaler/staging"), (DISCOVERY, "--v=4")])
def test_an_autoscaler_that_would_find_no_group_fails(old, new):
    assert rules(review_groups(["ca.yaml", old, new], before=[autoscaler(DISCOVERY)])) == {"AutoscalerRemoved"}


def test_an_autoscaler_that_finds_its_groups_by_other_tags_passes():
    result = review_groups(["ca.yaml", ",k8s.io/cluster-autoscaler/shop", ""], before=[autoscaler(DISCOVERY)])
    assert result.data["findings"] == []


def test_a_flag_that_is_taken_away_no_longer_counts_on_a_recording():
    capped = autoscaler(DISCOVERY, "--max-nodes-total=3")
    edits = [["ca.yaml", "--max-nodes-total=3", "--v=4"], ["web.yaml", "replicas: 12", "replicas: 40"]]
    result = review_groups(*edits, before=[capped])
    assert result.ok, messages(result)
    assert result.summary["nodesAfter"] > 3


def test_a_deleted_group_is_not_blamed_for_its_successor():
    result = review_groups(
        ["cluster.yaml", "general\n    instanceType: m5.2xlarge", "small\n    instanceType: t3.nano"]
    )
    finding = next(each for each in result.data["findings"] if each["rule"] == "PodsPending")
    assert "(TooLarge): node group small" in finding["message"]
    assert finding["file"] == "head/cluster.yaml"


@pytest.mark.parametrize(
    "change",
    [
        ["web.yaml", "apiVersion: apps/v1\n", ""],
        ["web.yaml", "apiVersion: apps/v1", "apiVersion: app/v1"],
        ["pool.yaml", "apiVersion: karpenter.sh/v1", "apiVersion: karpenter.k8s.aws/v1"],
    ],
)
def test_an_api_version_that_no_server_has_is_rejected(change):
    assert rules(review(change)) == {"Rejected"}


def test_other_kinds_and_versions_of_a_known_name_are_not_rejected():
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    scaler = manifest(
        "autoscaling/v1", "HorizontalPodAutoscaler", "web", spec={"scaleTargetRef": target, "maxReplicas": 20}
    )
    foreign = manifest("hypershift.openshift.io/v1beta1", "NodePool", "other", spec={})
    assert "Rejected" not in rules(review(["more.yaml", None, f"{scaler}\n{foreign}"]))


def test_a_size_in_other_units_is_no_change_of_a_claim():
    assert review(["db.yaml", "50Gi", "51200Mi"]).ok
    assert rules(review(["db.yaml", "50Gi", "51201Mi"])) == {"Rejected"}


def test_a_workload_that_runs_already_cannot_be_adopted_with_another_selector():
    web = (FOLDER / "base/web.yaml").read_text()
    given = {"before": [["web.yaml"]], "inputs": cluster()}
    assert review(["web.yaml", None, web], **given).ok
    assert rules(review(["web.yaml", None, web.replace("app: web", "app: www")], **given)) == {"Rejected"}


def test_a_second_definition_that_does_not_count_is_no_plain_pass():
    huge = (FOLDER / "base/web.yaml").read_text().replace("cpu: 800m", "cpu: 64")
    result = review(["a.yaml", None, huge])
    assert rules(result) == {"NotChecked"}
    assert list(result.findings.file) == ["head/a.yaml"]


@pytest.mark.parametrize("now", ["2026-12-25T11:00:00Z", "2026-12-25T18:00:00Z"])
def test_a_budget_for_business_hours_leaves_the_bill_as_it_is(now):
    budget = "    budgets: [{nodes: '0', schedule: '0 9 * * *', duration: 8h}]\n  limits:"
    fewer = ["web.yaml", "replicas: 12", "replicas: 1"]
    given = {"inputs": cluster(), "now": now}
    figures = review(fewer, ["pool.yaml", "  limits:", budget], **given).summary
    assert figures["nodesAfter"] == review(fewer, **given).summary["nodesAfter"] < figures["nodesBefore"]


def test_pending_daemon_pods_count_in_the_summary():
    figures = review(
        ["big.yaml", None, (FOLDER / "base/agents.yaml").read_text().replace("logs", "big").replace("100m", "64")]
    ).summary
    assert figures["pendingPods"] >= figures["nodesAfter"] > 0


def test_an_add_on_that_leaves_its_nodes_is_no_plain_pass():
    nowhere = ["agents.yaml", "      containers:", "      nodeSelector: {logs: wanted}\n      containers:"]
    assert rules(review(nowhere), "warning") == {"AddOnRemoved"}


def test_a_renamed_stateful_set_does_not_keep_its_volumes():
    renamed = ["db.yaml", "kind: StatefulSet\nmetadata: {name: db,", "kind: StatefulSet\nmetadata: {name: pg,"]
    assert "VolumesLeft" in rules(review(renamed), "warning")


def test_a_renamed_workload_loses_its_scaler():
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    scaler = manifest(
        "autoscaling/v2", "HorizontalPodAutoscaler", "web", spec={"scaleTargetRef": target, "maxReplicas": 20}
    )
    renamed = ["web.yaml", "kind: Deployment\nmetadata: {name: web,", "kind: Deployment\nmetadata: {name: www,"]
    assert "ScalerOrphaned" in rules(review(renamed, before=[["hpa.yaml", None, scaler]]), "warning")


def test_a_namespace_that_a_clusters_list_lacks_is_a_warning():
    stray = ["stray.yaml", None, (FOLDER / "base/web.yaml").read_text().replace("namespace: shop", "namespace: shpo")]
    system = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kube-system"}}
    assert "NamespaceMissing" in rules(review(stray, inputs=[*cluster(), system]), "warning")
    assert "NamespaceMissing" not in rules(review(stray, inputs=cluster()), "warning")


def test_pruning_every_workload_is_no_plain_pass():
    assert "NothingLeft" in rules(review(["web.yaml"], ["db.yaml"], ["agents.yaml"], ["report.yaml"]), "warning")


def test_an_add_on_without_replicas_is_a_warning_and_a_renamed_one_is_not():
    critical = ["web.yaml", "      containers:", "      priorityClassName: system-cluster-critical\n      containers:"]
    assert "AddOnRemoved" in rules(review(["web.yaml", "replicas: 12", "replicas: 0"], before=[critical]), "warning")
    assert "AddOnRemoved" not in rules(review(["agents.yaml", "{name: logs,", "{name: shipper,"]), "warning")


def scaling_group(*tags):
    group = {"AutoScalingGroupName": "batch", "MinSize": 0, "MaxSize": 4, "DesiredCapacity": 0, "Instances": []}
    group["AvailabilityZones"] = ["us-east-1a"]
    group["MixedInstancesPolicy"] = {"LaunchTemplate": {"Overrides": [{"InstanceType": "m5.xlarge"}]}}
    group["Tags"] = [{"Key": f"k8s.io/cluster-autoscaler/{key}", "Value": "batch"} for key in tags]
    return json.dumps({"AutoScalingGroups": [group]})


@pytest.mark.parametrize("kept", [["enabled"], ["node-template/label/role"]])
def test_a_tag_that_is_taken_from_a_group_is_gone(kept):
    report = (
        (FOLDER / "base/report.yaml")
        .read_text()
        .replace("  restartPolicy:", "  nodeSelector: {role: batch}\n          restartPolicy:")
    )
    whole = scaling_group("enabled", "node-template/label/role")
    before = [["asg.json", None, whole], ["report.yaml", None, report]]
    assert "PodsIrreplaceable" in rules(review_groups(["asg.json", whole, scaling_group(*kept)], before=before))


def test_an_autoscaler_from_a_mirror_still_runs():
    named = autoscaler(DISCOVERY)
    named[2] = named[2].replace('"main"', '"cluster-autoscaler"')
    mirrored = ["ca.yaml", "registry.k8s.io/autoscaling/cluster-autoscaler", "example.com/mirror/autoscaler"]
    assert review_groups(mirrored, before=[named]).data["findings"] == []


@pytest.mark.parametrize(
    ("flag", "expected"), [("--expander=least-wast", {"Misconfigured"}), ("--expander=$(EXPANDER)", set())]
)
def test_a_flag_that_keeps_the_autoscaler_from_starting_fails(flag, expected):
    assert rules(review_groups(["ca.yaml", "--v=4", flag], before=[autoscaler(DISCOVERY, "--v=4")])) == expected


def karpenter(gates="NodeRepair=true"):
    container = {
        "name": "controller",
        "image": "public.ecr.aws/karpenter/controller:1.14.1",
        "env": [{"name": "FEATURE_GATES", "value": gates}],
    }
    template = {"metadata": {"labels": {"app": "k"}}, "spec": {"containers": [container]}}
    spec = {"selector": {"matchLabels": {"app": "k"}}, "template": template}
    return ["karpenter.yaml", None, manifest("apps/v1", "Deployment", "karpenter", spec=spec)]


def test_a_feature_gate_that_karpenter_cannot_read_fails():
    assert rules(review(["karpenter.yaml", "=true", "=yes"], before=[karpenter()])) == {"Misconfigured"}


def test_stopping_karpenter_fails_though_cluster_autoscaler_runs_on():
    pools = [[name, None, (FOLDER / "base" / name).read_text()] for name in ("pool.yaml", "class.yaml")]
    result = review_groups(["karpenter.yaml"], before=[*pools, karpenter(), autoscaler(DISCOVERY)])
    assert "AutoscalerRemoved" in rules(result)


def auto_mode():
    pool = (FOLDER / "base/pool.yaml").read_text().replace("karpenter.k8s.aws", "eks.amazonaws.com")
    return [
        ["pool.yaml"],
        ["class.yaml"],
        ["auto.yaml", None, pool.replace("EC2NodeClass", "NodeClass").replace("general", "auto")],
    ]


def test_auto_mode_needs_no_karpenter_but_its_own_volumes():
    assert review(*auto_mode(), ["karpenter.yaml"], before=[karpenter(), ["db.yaml"]]).ok
    assert rules(review(*auto_mode())) == {"VolumeUnusable"}


@pytest.mark.parametrize(
    ("old", "new"), [("ReadWriteOnce", "ReadWriteMany"), ("ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com")]
)
def test_a_volume_that_ebs_would_not_make_fails(old, new):
    database = (FOLDER / "base/db.yaml").read_text().replace(old, new)
    assert rules(review(["db.yaml", None, database], before=[["db.yaml"]])) == {"VolumeUnusable"}


@pytest.mark.parametrize(
    ("more", "expected"),
    [({}, {"Rejected"}), ({"ttlSecondsAfterFinished": 60}, set())],
)
def test_the_template_of_a_job_that_stays_cannot_change(more, expected):
    pod = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "migrate:1"}]}
    job = ["job.yaml", None, manifest("batch/v1", "Job", "migrate", spec={"template": {"spec": pod}, **more})]
    assert rules(review(["job.yaml", "migrate:1", "migrate:2"], before=[job])) == expected


@pytest.mark.parametrize(("cores", "expected"), [(3, set()), (1, {"PodsIrreplaceable"})])
def test_cron_jobs_under_one_quota_take_turns(cores, expected):
    report = (FOLDER / "base/report.yaml").read_text().replace("shop", "jobs")
    jobs = "---\n".join(report.replace("name: report,", f"name: {name},") for name in "ab")
    quota = manifest("v1", "ResourceQuota", "cap", spec={"hard": {"requests.cpu": cores}}).replace("shop", "jobs")
    assert rules(review(["jobs.yaml", None, jobs + quota])) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"instance_types": ["m7g.2xlarge"]}, {"Rejected"}),
        ({"instance_types": ["m7g.2xlarge"], "ami_type": "AL2023_ARM_64_STANDARD"}, set()),
        ({"instance_types": ["g5.2xlarge"], "ami_type": "AL2023_x86_64_NVIDIA"}, set()),
        ({"ami_type": "AL2_x86_64"}, {"Rejected"}),
    ],
)
def test_a_group_whose_ami_eks_lacks_is_rejected(values, expected):
    def state(**changed):
        group = {
            "node_group_name": "general",
            "cluster_name": "shop",
            "version": "1.33",
            "instance_types": ["m5.2xlarge"],
        }
        group |= {
            "ami_type": "AL2023_x86_64_STANDARD",
            "scaling_config": [{"min_size": 3, "max_size": 9, "desired_size": 3}],
        }
        resource = {
            "address": "aws_eks_node_group.general",
            "mode": "managed",
            "type": "aws_eks_node_group",
            "values": group | changed,
        }
        return json.dumps({"format_version": "1.0", "values": {"root_module": {"resources": [resource]}}})

    before = [["cluster.yaml"], ["state.json", None, state()]]
    assert rules(review_groups(["state.json", state(), state(**values)], before=before)) == expected


@pytest.mark.parametrize("sides", [("HEAD~1", "clusters/production"), ("HEAD~1", "HEAD:clusters/production")])
def test_a_renamed_folder_hides_no_deletion(sides):
    git("init")
    shutil.copytree(FOLDER / "base", "clusters/prod")
    git("add", ".")
    git("commit", "-m", "Add the shop")
    git("mv", "clusters/prod", "clusters/production")
    edit(Path("clusters/production"), "pool.yaml")
    git("commit", "-am", "Rename the folder")
    result = provsim.review(base=sides[0], head=sides[1])
    assert [(each["change"], each["kind"]) for each in result.data["changes"]] == [("deleted", "NodePool")]
    assert not result.ok


def test_sarif_names_a_file_from_the_top_of_the_repository(monkeypatch):
    git("init")
    Path("clusters").mkdir()
    monkeypatch.chdir("clusters")
    review(["pool.yaml", "instance-category", "instance-catagory"], sarif="found.sarif")
    location = json.loads(Path("found.sarif").read_text())["runs"][0]["results"][0]["locations"][0]
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "clusters/head/pool.yaml"
