#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "sim/model/snapshot.hpp"

namespace sim::detail {

inline bool has_controller(const Pod& pod) {
  return pod.owner.kind != WorkloadKind::None && pod.owner.kind != WorkloadKind::Node;
}

/// Finds the workloads that own pods. It points into the snapshot's list of workloads.
class Owners {
 public:
  explicit Owners(const Snapshot& snapshot) {
    for (const Workload& workload : snapshot.workloads) {
      by_name_.emplace(Key{workload.kind, workload.ns, workload.name.text()}, &workload);
    }
  }

  [[nodiscard]] const Workload* find(Symbol ns, Owner owner) const { return find({owner.kind, ns, owner.name.text()}); }

  /// The workload that decides how many such pods there are: for a Deployment's pod, the Deployment. Null if none.
  [[nodiscard]] const Workload* top_of(const Pod& pod) const {
    if (const Workload* direct = find(pod.ns, pod.owner)) {
      const Workload* above = find(pod.ns, direct->owner);
      return above != nullptr ? above : direct;
    }
    if (pod.owner.kind != WorkloadKind::ReplicaSet) return nullptr;
    // Dumps often leave ReplicaSets out. A Deployment names them after itself and a hash.
    const std::string_view name = pod.owner.name.text();
    const Workload* deployment = find({WorkloadKind::Deployment, pod.ns, name.substr(0, name.rfind('-'))});
    return deployment != nullptr && deployment->selector.matches(pod.labels) ? deployment : nullptr;
  }

  /// `namespace/name` of the pod's top owner, or of the pod if it has none.
  [[nodiscard]] std::string workload_name(const Pod& pod) const {
    if (!has_controller(pod)) return pod.full_name();
    const Workload* top = top_of(pod);
    return pod.ns.str().append("/").append((top != nullptr ? top->name : pod.owner.name).text());
  }

  /// `workload_name` preceded by the kind: "Deployment shop/web".
  [[nodiscard]] std::string workload_title(const Pod& pod) const {
    const Workload* top = top_of(pod);
    const WorkloadKind kind = top != nullptr ? top->kind : has_controller(pod) ? pod.owner.kind : WorkloadKind::None;
    return std::string(kind == WorkloadKind::Other ? "Workload" : to_string(kind)) + " " + workload_name(pod);
  }

 private:
  using Key = std::tuple<WorkloadKind, Symbol, std::string_view>;

  [[nodiscard]] const Workload* find(const Key& key) const { return entry_or_empty(by_name_, key); }

  std::map<Key, const Workload*> by_name_;
};

}  // namespace sim::detail
