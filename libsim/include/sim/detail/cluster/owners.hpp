#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "sim/base/text.hpp"
#include "sim/model/snapshot.hpp"

namespace sim::detail {

inline bool has_controller(const Pod& pod) {
  return pod.owner.kind != WorkloadKind::None && pod.owner.kind != WorkloadKind::Node;
}

/// Dumps often leave ReplicaSets out. A Deployment or a Rollout names them after itself and a hash.
inline std::string_view deployment_name_of(std::string_view replica_set) {
  return replica_set.substr(0, replica_set.rfind('-'));
}

/// Such as "Deployment shop/web".
inline std::string workload_title(const Workload& workload) {
  return fmt::format("{} {}/{}", kind_name(workload.id()), workload.ns, workload.name);
}

/// Finds the workloads that own pods. It points into the snapshot's list of workloads.
class Owners {
 public:
  explicit Owners(const Snapshot& snapshot) {
    for (const Workload& workload : snapshot.workloads) {
      by_name_.emplace(key_of(workload.ns, workload.id()), &workload);
      if (workload.kind == WorkloadKind::Deployment && !workload.custom_kind.empty())
        rollouts_.emplace(std::pair(workload.ns, workload.name.text()), &workload);
    }
  }

  [[nodiscard]] const Workload* find(Symbol ns, Owner owner) const {
    return entry_or_empty(by_name_, key_of(ns, owner));
  }

  /// The workload that decides how many such pods there are: for a Deployment's pod, the Deployment. Null if none.
  [[nodiscard]] const Workload* top_of(const Pod& pod) const {
    if (const Workload* direct = find(pod.ns, pod.owner)) {
      const Workload* above = find(pod.ns, direct->owner);
      return above != nullptr ? above : direct;
    }
    if (pod.owner.kind != WorkloadKind::ReplicaSet) return nullptr;
    const std::string_view name = deployment_name_of(pod.owner.name.text());
    const Workload* deployment = pod.labels.contains(label::rollout_hash)
                                     ? entry_or_empty(rollouts_, {pod.ns, name})
                                     : entry_or_empty(by_name_, {WorkloadKind::Deployment, {}, pod.ns, name});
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
    const Owner owner = top != nullptr ? top->id() : has_controller(pod) ? pod.owner : Owner{};
    const bool is_nameless = owner.kind == WorkloadKind::Other && owner.custom_kind.empty();
    return fmt::format("{} {}", is_nameless ? "Workload" : kind_name(owner), workload_name(pod));
  }

 private:
  using Key = std::tuple<WorkloadKind, Symbol, Symbol, std::string_view>;

  /// A reference to a custom controller does not say what that acts like.
  static Key key_of(Symbol ns, const Owner& owner) {
    return {owner.is_custom() ? WorkloadKind::Other : owner.kind, owner.custom_kind, ns, owner.name.text()};
  }

  std::map<Key, const Workload*> by_name_;
  std::map<std::pair<Symbol, std::string_view>, const Workload*> rollouts_;  // custom workloads that make ReplicaSets
};

}  // namespace sim::detail
