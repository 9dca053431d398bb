#include <limits>
#include <map>

#include "sim/base/text.hpp"

#include "io/dump/writers.hpp"

namespace sim::detail::recording {
namespace {

Json requirements_json(const ResourceList& requests, const ResourceList& limits) {
  Json json;
  put(json, "requests", amounts_json(requests));
  put(json, "limits", amounts_json(limits));
  return json;
}

Json container_json(const Container& container) {
  Json json{{"name", container.name.text()}, {"image", container.image.text()}};
  if (container.role == ContainerRole::Sidecar) json["restartPolicy"] = "Always";
  put(json, "resources", requirements_json(container.requests, container.limits));
  for (const HostPort& each : container.host_ports) {
    Json port{
        {"containerPort", each.port}, {"hostPort", each.port}, {"protocol", name_in(protocol_names, each.protocol)}};
    put(port, "hostIP", each.address);
    json["ports"].push_back(std::move(port));
  }
  return json;
}

Json ephemeral_volume(std::string_view name, Json claim_spec) {
  return {{"name", name}, {"ephemeral", {{"volumeClaimTemplate", {{"spec", std::move(claim_spec)}}}}}};
}

/// The part of a spec that replicas do not share. A pod's ephemeral claims are objects of their own.
Json own_spec(const Pod& pod) {
  Json json = Json::object();
  put(json, "nodeName", pod.node);
  if (pod.grace_period != Pod{}.grace_period) put_seconds(json, "terminationGracePeriodSeconds", pod.grace_period);
  Json volumes = Json::array();
  for (const Symbol claim : pod.claims) {
    if (contains(pod.ephemeral_claims, claim) && claim.text().starts_with(pod.name + "-")) {
      volumes.push_back(ephemeral_volume(claim.text().substr(pod.name.size() + 1), Json::object()));
    } else {
      volumes.push_back({{"name", fmt::format("claim-{}", volumes.size())},
                         {"persistentVolumeClaim", {{"claimName", claim.text()}}}});
    }
  }
  if (pod.has_local_storage) volumes.push_back({{"name", "local-storage"}, {"emptyDir", Json::object()}});
  put(json, "volumes", std::move(volumes));
  return json;
}

void put_labels_and_annotations(Json& json, const Pod& pod) {
  put_labels(json, pod.labels);
  if (pod.fargate && pod.spec->scheduler.text() != "fargate-scheduler")
    json["metadata"]["labels"].emplace("eks.amazonaws.com/fargate-profile", "unknown");
  if (pod.deletion_cost != 0)
    annotate(json, "controller.kubernetes.io/pod-deletion-cost", fmt::format("{:.0f}", pod.deletion_cost));
  if (pod.safe_to_evict)
    annotate(json, "cluster-autoscaler.kubernetes.io/safe-to-evict", *pod.safe_to_evict ? "true" : "false");
  if (const auto& protection = pod.do_not_disrupt)
    annotate(json, "karpenter.sh/do-not-disrupt", *protection == Duration::max() ? "true" : duration_text(*protection));
}

std::string_view phase_of(const Pod& pod) {
  if (pod.finished) return "Succeeded";
  return !pod.node.empty() && (pod.started || pod.ready) ? "Running" : "Pending";
}

void put_pod_status(Json& json, const Pod& pod) {
  Json status;
  if (pod.admitted) status["phase"] = phase_of(pod);
  put(status, "nominatedNodeName", pod.nominated_node);
  if (pod.started) status["startTime"] = time_text(*pod.started);
  if (!pod.ready && !pod.trouble.empty())
    status["containerStatuses"][0]["state"]["waiting"]["reason"] = pod.trouble.text();
  put(json, "status", std::move(status));
  if (pod.ready || pod.unready) add_condition(json, "Ready", pod.ready);
  if (!pod.unschedulable) return;
  Json& refusal = add_condition(json, "PodScheduled", false);
  refusal["reason"] = "Unschedulable";
  put(refusal, "message", pod.scheduler_message);
}

/// Caches the JSON of each pod spec, which replicas share.
class SpecTexts {
 public:
  /// The JSON of the spec, without its closing brace.
  const std::string& unclosed(const PodSpec& spec) {
    std::string& text = texts_[&spec];
    if (text.empty()) {
      text = dump(spec_json(spec));
      text.pop_back();
    }
    return text;
  }

 private:
  struct ByValue {
    bool operator()(const PodSpec* a, const PodSpec* b) const { return a != b && *a < *b; }
  };
  std::map<const PodSpec*, std::string, ByValue> texts_;
};

}  // namespace

Json spec_json(const PodSpec& spec) {
  Json json;
  for (const bool main : {false, true}) {
    for (const Container& container : spec.containers) {
      if ((container.role == ContainerRole::Main) == main)
        json[main ? "containers" : "initContainers"].push_back(container_json(container));
    }
  }
  if (!json.contains("containers")) json["containers"] = Json::array();
  put(json, "resources", requirements_json(spec.pod_requests, spec.pod_limits));
  put(json, "overhead", amounts_json(spec.overhead));
  json.update(placement_json(spec));
  if (spec.priority != 0) json["priority"] = spec.priority;
  put(json, "priorityClassName", spec.priority_class);
  put(json, "runtimeClassName", spec.runtime_class);
  put(json, "schedulerName", spec.scheduler);
  if (!spec.may_preempt) json["preemptionPolicy"] = "Never";
  put(json, "hostNetwork", spec.host_network);
  // The model knows only that these three fields are set, so placeholder values are written.
  if (spec.gated) json["schedulingGates"][0]["name"] = "provsim/gate";
  if (spec.has_deadline) json["activeDeadlineSeconds"] = std::numeric_limits<std::int32_t>::max();
  if (spec.claims_devices) json["resourceClaims"][0]["name"] = "devices";
  return json;
}

Json template_json(const Workload& workload) {
  Json json;
  put_labels_and_annotations(json, workload.pod);
  Json spec = spec_json(*workload.pod.spec);
  spec.update(own_spec(workload.pod));
  for (const Claim& claim : workload.ephemeral_claims)
    spec["volumes"].push_back(ephemeral_volume(claim.name.text(), claim_spec_json(claim)));
  json["spec"] = std::move(spec);
  return json;
}

void put_owner(Json& object, const Snapshot& snapshot, Symbol ns, Owner owner) {
  if (owner.kind == WorkloadKind::None) return;
  const bool by_cron =
      owner.kind == WorkloadKind::Other && std::ranges::any_of(snapshot.cron_jobs, [&](const CronJob& each) {
        return each.job.ns == ns && each.job.name == owner.name && !each.job.absent;
      });
  Json& reference = object["metadata"]["ownerReferences"].emplace_back();
  put(reference, "apiVersion", api_version_of(by_cron ? WorkloadKind::Job : owner.kind));
  reference["kind"] = by_cron ? "CronJob" : to_string(owner.kind);
  reference["name"] = owner.name.text();
  reference["controller"] = true;
}

void write_pods(const Snapshot& snapshot, List& list) {
  SpecTexts specs;
  for (const Pod& pod : snapshot.pods) {
    Json json = new_object("v1", "Pod", pod.name, pod.ns);
    put(json["metadata"], "uid", pod.uid);
    put_time(json["metadata"], "creationTimestamp", pod.created);
    if (pod.terminating) mark_deleted(json, snapshot.now);
    put_labels_and_annotations(json, pod);
    put_owner(json, snapshot, pod.ns, pod.owner);
    put_pod_status(json, pod);

    std::string line = dump(json);
    line.back() = ',';
    line.append(R"("spec":)").append(specs.unclosed(*pod.spec));
    const Json own = own_spec(pod);
    line.append(own.empty() ? "" : ",").append(dump(own), 1).append("}");
    list.add_text(line);
  }
}

}  // namespace sim::detail::recording
