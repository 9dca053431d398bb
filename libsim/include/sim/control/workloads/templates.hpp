#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "sim/base/text.hpp"
#include "sim/model/workload.hpp"
#include "sim/rules/node_fit.hpp"

// What each kind of controller adds to its template.

namespace sim::detail::workloads {

/// A webhook that added containers to the running pods, such as a service mesh's proxy, will add them to new ones.
inline std::shared_ptr<const PodSpec> with_injected_containers(const std::shared_ptr<const PodSpec>& plain,
                                                               const PodSpec& running) {
  const auto has = [](const PodSpec& spec, const Container& each) {
    return std::ranges::count(spec.containers, each.image, &Container::image) > 0;
  };
  const bool same_release =
      std::ranges::all_of(plain->containers, [&](const Container& each) { return has(running, each); });
  if (!same_release || running.containers.size() <= plain->containers.size()) return plain;
  PodSpec spec = *plain;
  std::ranges::copy_if(running.containers, std::back_inserter(spec.containers),
                       [&](const Container& each) { return !has(*plain, each); });
  return std::make_shared<const PodSpec>(std::move(spec));
}

/// A new pod of a workload, without its name. `sibling` is the newest of its pods that are up to date, if there is one.
inline Pod stamp(const Workload& workload, const Pod* sibling, Symbols& symbols) {
  Pod pod = workload.pod;
  pod.ns = workload.ns;
  pod.owner = {workload.kind, workload.name};
  pod.admitted = false;
  const auto set_revision = [&](Symbol key) {
    const Symbol fresh = symbols.intern("new");
    pod.labels[key] = sibling != nullptr ? sibling->labels.get(key, fresh) : fresh;
  };
  if (workload.kind == WorkloadKind::Deployment) {
    set_revision(label::template_hash);
    pod.owner = {WorkloadKind::ReplicaSet,
                 symbols.intern(fmt::format("{}-{}", workload.name, pod.labels.get(label::template_hash)))};
  } else if (workload.kind == WorkloadKind::StatefulSet) {
    set_revision(label::revision_hash);
  } else if (workload.kind == WorkloadKind::Job) {
    for (const char* key : {"job-name", "batch.kubernetes.io/job-name"})
      pod.labels.try_emplace(symbols.intern(key), workload.name);
  }
  if (sibling != nullptr) {
    pod.fargate |= sibling->fargate;
    pod.spec = with_injected_containers(pod.spec, *sibling->spec);
  }
  return pod;
}

/// The number at the end of a StatefulSet pod's name.
inline std::int64_t ordinal_of(const Pod& pod) {
  return parse_integer(std::string_view(pod.name).substr(pod.name.rfind('-') + 1)).value_or(-1);
}

/// DaemonSet pods are made to tolerate what marks a node as troubled or cordoned.
inline void add_daemon_tolerations(Pod& pod, Symbols& symbols) {
  PodSpec spec = *pod.spec;
  for (const char* condition :
       {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable", "network-unavailable"}) {
    if (condition == std::string_view("network-unavailable") && !spec.host_network) continue;
    spec.tolerations.push_back(
        {symbols.intern(fmt::format("node.kubernetes.io/{}", condition)), {}, true, TaintEffect::NoSchedule});
  }
  pod.spec = std::make_shared<const PodSpec>(std::move(spec));
}

inline bool daemon_belongs_on(const Pod& daemon, const Node& node) {
  return selects(*daemon.spec, node) && blocking_taint(daemon.spec->tolerations, node.taints) == nullptr &&
         (daemon.node.empty() || daemon.node == node.name);
}

}  // namespace sim::detail::workloads
