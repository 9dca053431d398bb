#include "io/live/observer.hpp"

#include "sim/detail/cluster/owners.hpp"

namespace sim::detail {
namespace {

std::string event_name_of(const Workload& workload) {
  return fmt::format("{}/{}/{}", lower_case(to_string(workload.kind)), workload.ns, workload.name);
}

/// The nodes that no autoscaler or user has begun to remove.
std::set<std::string_view> staying_nodes(const Snapshot& snapshot) {
  std::set<std::string_view> leaving_instances;
  for (const NodeClaim& claim : snapshot.node_claims) {
    if (claim.terminating) leaving_instances.insert(claim.provider_id);
  }
  const auto marks_a_drain = [](const Taint& each) {
    return each.key.text() == "karpenter.sh/disrupted" || each.key.text() == "ToBeDeletedByClusterAutoscaler";
  };
  std::set<std::string_view> staying;
  for (const Node& node : snapshot.nodes) {
    if (!node.terminating && !node.cordoned && !leaving_instances.contains(node.provider_id) &&
        std::ranges::none_of(node.taints, marks_a_drain))
      staying.insert(node.name.text());
  }
  return staying;
}

void set_once(Time& known, Time now) { known = known == Time{} ? now : known; }

/// A step whose time the pod does not state counts from this look.
void note_progress(const Pod& pod, Time now, Observations::Pod& seen) {
  if (!pod.node.empty()) set_once(seen.scheduled, pod.scheduled != Time{} ? pod.scheduled : now);
  if (pod.ready) set_once(seen.ready, pod.ready_since != Time{} ? pod.ready_since : now);
  if (pod.finished) set_once(seen.ready, pod.started.value_or(now));
}

}  // namespace

Observer::Observer(const Snapshot& first, Duration interval) : start_(first.now), seen_{interval} {
  look(first, start_);
  is_first_look_ = false;
}

std::map<std::string, Time> Observer::look(const Snapshot& snapshot, Time now) {
  follow_nodes(snapshot, now);
  return follow_pods(snapshot, now);
}

Observations::Node& Observer::node_of(const std::string& instance, Symbol name, const Labels& labels, Time now) {
  const auto [entry, is_new] = nodes_.try_emplace(instance.empty() ? name.str() : instance, seen_.nodes.size());
  Observations::Node& node =
      is_new ? seen_.nodes.emplace_back(Observations::Node{.seen = now}) : seen_.nodes[entry->second];
  node.name = name.str();
  node.removed = {};
  for (const Symbol key : {label::instance_type, label::zone, label::capacity_type, label::eks_capacity_type}) {
    if (labels.contains(key)) node.labels[key] = symbols_.intern(labels.get(key).text());
  }
  return node;
}

void Observer::follow_nodes(const Snapshot& snapshot, Time now) {
  for (Observations::Node& node : seen_.nodes) set_once(node.removed, now);  // until it is found again
  for (const NodeClaim& claim : snapshot.node_claims) {
    if (claim.provider_id.empty()) continue;
    Observations::Node& node = node_of(claim.provider_id, claim.name, claim.labels, now);
    node.requested = claim.created;
    set_once(node.launched, claim.launched.value_or(Time{}));
  }
  for (const Node& each : snapshot.nodes) {
    if (each.fargate) continue;
    Observations::Node& node = node_of(each.provider_id, each.name, each.labels, now);
    node.registered = each.created;
    if (each.ready) set_once(node.ready, each.ready_since);
  }
}

std::map<std::string, Time> Observer::follow_pods(const Snapshot& snapshot, Time now) {
  const Owners owners(snapshot);
  std::map<std::string, Time> first_created;
  std::map<std::string, KnownPod> before = std::exchange(pods_, {});
  std::vector<KnownPod> stopped;
  for (const Pod& pod : snapshot.pods) {
    if (pod.is_tied_to_node() || pod.fargate) continue;
    const std::string key = fmt::format("{} {}", pod.full_name(), pod.created.time_since_epoch().count());
    const Workload* top = owners.top_of(pod);
    auto earlier = before.extract(key);
    KnownPod& known = pods_[key] =
        earlier ? std::move(earlier.mapped()) : KnownPod{seen_.pods.size(), top != nullptr ? event_name_of(*top) : ""};
    if (known.place == seen_.pods.size()) {
      seen_.pods.push_back({.seen = now,
                            .created = pod.created,
                            .ran_before = is_first_look_ && !pod.node.empty(),
                            .has_volumes = !pod.claims.empty()});
      Time& first = first_created.try_emplace(known.workload, pod.created).first->second;
      first = std::min(first, pod.created);
    }
    known.node = pod.node.str();
    Observations::Pod& seen = seen_.pods[known.place];
    note_progress(pod, now, seen);
    if (pod.terminating && seen.stopped == Time{} && !is_first_look_) stopped.push_back(known);
    if (!pod.active()) set_once(seen.stopped, now);
  }
  for (const auto& [key, known] : before) {
    Observations::Pod& seen = seen_.pods[known.place];
    if (seen.stopped == Time{}) stopped.push_back(known);
    set_once(seen.stopped, now);
    seen.removed = now;
  }
  find_evictions(snapshot, stopped);
  return first_created;
}

/// A pod that stops as its node goes was evicted, unless its workload has shrunk by enough to account for it.
void Observer::find_evictions(const Snapshot& snapshot, const std::vector<KnownPod>& stopped) {
  std::map<std::string, std::int64_t> shrunk_by = std::exchange(replicas_, {});
  for (const Workload& workload : snapshot.workloads) {
    if (workload.terminating || workload.completions_left == 0) continue;
    const std::string name = event_name_of(workload);
    shrunk_by[name] -= replicas_[name] = workload.replicas;
  }
  const std::set<std::string_view> staying = staying_nodes(snapshot);
  const auto is_drained = [&](const KnownPod& pod) { return !pod.node.empty() && !staying.contains(pod.node); };
  for (const KnownPod& pod : stopped) shrunk_by[pod.workload] -= is_drained(pod) ? 0 : 1;
  for (const KnownPod& pod : stopped) {
    if (is_drained(pod)) seen_.pods[pod.place].evicted = --shrunk_by[pod.workload] < 0;
  }
}

Observations Observer::observations() const {
  Observations kept = seen_;
  std::erase_if(kept.pods, [&](const Observations::Pod& each) {
    return each.ran_before && (each.stopped == Time{} || each.stopped == start_);
  });
  return kept;
}

}  // namespace sim::detail
