#include <algorithm>

#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

void read_annotations(Decoder& in, const Field& annotations, Pod& pod) {
  if (!annotations) return;
  pod.deletion_cost =
      static_cast<double>(parse_integer(annotations["controller.kubernetes.io/pod-deletion-cost"].text()).value_or(0));
  const std::string_view safe = annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"].text();
  if (safe == "true" || safe == "false") pod.safe_to_evict = safe == "true";
  const std::string_view annotation = annotations["karpenter.sh/do-not-disrupt"].text("false");
  pod.do_not_disrupt = annotation == "true" ? Duration::max() : parse_duration(annotation);
  if (pod.do_not_disrupt == Duration{}) pod.do_not_disrupt.reset();
  if (!pod.do_not_disrupt && annotation != "false")
    in.warn(R"(karpenter.sh/do-not-disrupt protects a pod only if it is "true" or a duration)");
}

/// What a Pod and a template have in common. An ephemeral volume's claim is named after its volume.
Pod read_pod_parts(Decoder& in, const Field& holder, const Field& pod, std::vector<Claim>& ephemeral) {
  const Field spec = holder["spec"];
  Pod result{.ns = in.ns(),
             .labels = in.labels(holder["metadata"]["labels"]),
             .spec = in.share(read_pod_spec(in, spec, pod)),
             .node = in.symbol(spec["nodeName"])};
  for (const Field& volume : spec["volumes"].items()) {
    if (const Field claim = volume["persistentVolumeClaim"])
      result.claims.push_back(in.symbol(claim["claimName"].required()));
    if (const Field claim = volume["ephemeral"]["volumeClaimTemplate"]) {
      ephemeral.push_back(read_claim_spec(in, claim["metadata"], claim["spec"]));
      ephemeral.back().name = in.symbol(volume["name"]);
    }
    if (volume["hostPath"] || (volume["emptyDir"] && volume["emptyDir"]["medium"].text() != "Memory")) {
      const Field given_up =
          holder["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"];
      result.has_local_storage |= !contains(split(given_up.text(), ","), volume["name"].text());
    }
    volume["awsElasticBlockStore"].warn_unmodelled(in.warnings,
                                                   "an inline disk counts against no attach limit, and may be shared");
  }
  read_annotations(in, holder["metadata"]["annotations"], result);
  result.grace_period = read_seconds(spec["terminationGracePeriodSeconds"]).value_or(result.grace_period);
  result.fargate = result.spec->scheduler.text() == "fargate-scheduler" ||
                   holder["metadata"]["labels"]["eks.amazonaws.com/fargate-profile"];
  return result;
}

/// kube-scheduler's message, without the parts that its post-filter plugins add.
std::string without_preemption(std::string_view message) {
  for (const std::string_view addition : {" preemption:", " no new claims to deallocate"})
    message = message.substr(0, message.find(addition));
  return std::string(message);
}

void read_pod_status(Decoder& in, const Field& root, Pod& pod) {
  const Field status = root["status"];
  const std::string_view phase = status["phase"].text();
  pod.admitted = !pod.uid.empty() || !phase.empty();
  pod.finished = phase == "Succeeded" || phase == "Failed";
  pod.nominated_node = in.symbol(status["nominatedNodeName"]);
  pod.started = status["startTime"].time();
  for (const Field& condition : status["conditions"].items()) {
    const std::string_view type = condition["type"].text();
    if (type == "Ready") pod.ready = condition["status"].text() == "True";
    if (type == "Ready") pod.unready = condition["status"].text() == "False";
    if (type != "PodScheduled" || condition["reason"].text() != "Unschedulable") continue;
    pod.unschedulable = true;
    pod.scheduler_message = without_preemption(condition["message"].text());
  }
  if (pod.ready) return;
  for (const Field& container : status["containerStatuses"].items()) {
    if (const Field reason = container["state"]["waiting"]["reason"]) pod.trouble = in.symbol(reason);
  }
}

void read_stateful_parts(Decoder& in, const Field& spec, Workload& workload) {
  for (const Field& claim : spec["volumeClaimTemplates"].items()) {
    workload.claim_templates.push_back(read_claim_spec(in, claim["metadata"], claim["spec"]));
    workload.claim_templates.back().name = in.symbol(claim["metadata"]["name"].required());
  }
  workload.partition = spec["updateStrategy"]["rollingUpdate"]["partition"].int32(0);
  workload.first_ordinal = spec["ordinals"]["start"].int32(0);
  workload.ordered = !spec["podManagementPolicy"].chooses("Parallel", "OrderedReady");
}

void read_job_parts(const Field& root, Workload& workload) {
  const auto holds = [&](std::string_view type) { return find_condition(root, type)["status"].text() == "True"; };
  const std::int64_t succeeded = root["status"]["succeeded"].int32(0);
  if (const auto completions = root["spec"]["completions"].integer()) {
    workload.completions_left = std::max<std::int64_t>(*completions - succeeded, 0);
  } else if (succeeded > 0 || !root["spec"]["parallelism"]) {  // it runs until any one pod succeeds
    workload.completions_left = succeeded > 0 ? 0 : 1;
  }
  if (root["spec"]["suspend"].flag() || holds("Complete") || holds("Failed") || holds("FailureTarget"))
    workload.completions_left = 0;
  workload.deadline = read_seconds(root["spec"]["activeDeadlineSeconds"]);
  workload.run_time =
      read_run_time(root["spec"]["template"]["metadata"], read_run_time(root["metadata"], std::nullopt));
}

std::int64_t replicas_of(const Field& root, WorkloadKind kind) {
  return root["spec"][kind == WorkloadKind::Job ? "parallelism" : "replicas"].int32(1);
}

bool rolls_out(const Field& spec, WorkloadKind kind) {
  if (kind == WorkloadKind::Deployment) return !spec["paused"].flag();
  return (kind == WorkloadKind::StatefulSet || kind == WorkloadKind::DaemonSet) &&
         spec["updateStrategy"]["type"].text() != "OnDelete";
}

void compare_with_original(Decoder& in, const Field& original, Workload& workload) {
  std::vector<Claim> ephemeral;
  const Pod before = read_pod_parts(in, original["spec"]["template"], original[""], ephemeral);
  workload.resized = replicas_of(original, workload.kind) != workload.replicas;
  const bool same =
      before.spec == workload.pod.spec && before.labels == workload.pod.labels && before.claims == workload.pod.claims;
  if (!same && workload.rolls_out) workload.outdated_spec = before.spec;
}

}  // namespace

void read_pod(Decoder& in, const Field& root) {
  const Field metadata = root["metadata"];
  std::vector<Claim> ephemeral;
  Pod pod = read_pod_parts(in, root, root, ephemeral);
  pod.name = in.object().name;
  pod.uid = metadata["uid"].text();
  pod.created = metadata["creationTimestamp"].time().value_or(Time{});
  pod.terminating = static_cast<bool>(metadata["deletionTimestamp"]);
  pod.owner = in.owner(metadata);
  read_pod_status(in, root, pod);
  for (Claim& claim : ephemeral) {
    claim.name = in.symbol(fmt::format("{}-{}", pod.name, claim.name));
    pod.claims.push_back(claim.name);
    pod.ephemeral_claims.push_back(claim.name);
    if (!pod.admitted) in.snapshot.claims.push_back(std::move(claim));
  }
  if (pod.owner.kind == WorkloadKind::Node) inspect_controller(in, root["spec"]);
  in.snapshot.pods.push_back(std::move(pod));
}

Workload read_workload_spec(Decoder& in, const Field& root, WorkloadKind kind) {
  const Field metadata = root["metadata"];
  const Field spec = root["spec"].required();
  Workload workload{.kind = kind,
                    .name = in.name(),
                    .ns = in.ns(),
                    .owner = in.owner(metadata),
                    .created = metadata["creationTimestamp"].time().value_or(Time{}),
                    .terminating = static_cast<bool>(metadata["deletionTimestamp"])};
  if (workload.kind == WorkloadKind::Job) {
    spec.expect_only(
        "parallelism completions completionMode selector manualSelector template suspend backoffLimit "
        "backoffLimitPerIndex "
        "maxFailedIndexes activeDeadlineSeconds ttlSecondsAfterFinished podFailurePolicy podReplacementPolicy "
        "successPolicy managedBy",
        in.warnings);
  } else {
    spec.expect_only(
        "replicas selector template strategy updateStrategy minReadySeconds revisionHistoryLimit paused "
        "progressDeadlineSeconds "
        "serviceName volumeClaimTemplates podManagementPolicy ordinals persistentVolumeClaimRetentionPolicy",
        in.warnings);
  }
  workload.replicas = replicas_of(root, workload.kind);
  workload.rolls_out = rolls_out(spec, workload.kind);
  const Field pod_template = spec["template"].required();
  pod_template.expect_only("metadata spec", in.warnings);
  workload.pod = read_pod_parts(in, pod_template, root[""], workload.ephemeral_claims);
  const bool plain_selector = workload.kind == WorkloadKind::ReplicationController && spec["selector"];
  workload.selector = plain_selector ? Selector::of(in.labels(spec["selector"]))
                                     : in.label_selector(spec["selector"]).value_or(Selector::of(workload.pod.labels));

  // A Job's selector is generated, along with labels that a manifest does not have.
  if (workload.kind != WorkloadKind::Job && !workload.selector.matches(workload.pod.labels)) {
    spec["selector"].reject("does not select the template's pods; give spec.template.metadata.labels the same labels");
  }
  if (workload.kind == WorkloadKind::StatefulSet) read_stateful_parts(in, spec, workload);
  if (workload.kind == WorkloadKind::Job) read_job_parts(root, workload);
  read_rollout(spec, workload);
  return workload;
}

void read_workload(Decoder& in, const Field& root) {
  Workload workload = read_workload_spec(in, root, workload_kind(in.object().kind_name));
  if (const auto original = in.original()) compare_with_original(in, *original, workload);
  const Field run_state = root["status"]["provsim"];
  workload.resized |= run_state["resized"].flag();
  if (const Field spec = run_state["outdatedSpec"])
    workload.outdated_spec = in.share(read_pod_spec(in, spec, root[""]));
  in.expects_pods |= root["status"]["readyReplicas"].int32(0) > 0;
  in.snapshot.workloads.push_back(std::move(workload));
}

void read_service(Decoder& in, const Field& root) {
  in.snapshot.services.push_back({in.name(), in.ns(), in.labels(root["spec"]["selector"])});
}

}  // namespace sim::detail
