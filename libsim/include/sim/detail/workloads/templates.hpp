#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "sim/base/text.hpp"
#include "sim/detail/rules/node_fit.hpp"
#include "sim/model/workload.hpp"

// What each kind of controller adds to its template.

namespace sim::detail::workloads {

/// What webhooks did to a workload's running pods, and will do to its new ones.
struct Injection {
  std::vector<Container> containers;  ///< Such as a service mesh's proxy.
  bool fargate = false;
};

inline Injection find_injection(const Workload& workload, const Pod& running) {
  const PodSpec& source = *(workload.outdated_spec ? workload.outdated_spec : workload.pod.spec);
  const auto is_in = [](const PodSpec& spec, const Container& each) {
    return find_named(spec.containers, each.name) != nullptr;
  };
  Injection injection{.fargate = running.fargate};
  // Unless it has all of the template's containers, the pod is of another revision and proves nothing.
  if (!std::ranges::all_of(source.containers, [&](const Container& each) { return is_in(*running.spec, each); }))
    return injection;
  std::ranges::copy_if(running.spec->containers, std::back_inserter(injection.containers),
                       [&](const Container& each) { return !is_in(source, each) && !is_in(*workload.pod.spec, each); });
  return injection;
}

/// A template's `nodeName` bypasses the scheduler, but the kubelet applies the same tests, `NoSchedule` taints aside.
inline void turn_node_name_into_affinity(Pod& pod, PodSpec& spec) {
  spec.required_nodes.resize(std::max<std::size_t>(spec.required_nodes.size(), 1));
  for (NodeTerm& term : spec.required_nodes) term.name = Requirement::in({pod.node});
  spec.tolerations.push_back({.any_value = true, .effect = TaintEffect::NoSchedule});
  spec.may_preempt = false;
  pod.node = {};
}

/// A new pod of a workload, without its name. `sibling` is the newest of its pods that are up to date, if there is one.
inline Pod stamp(const Workload& workload, const Pod* sibling, const Injection& injection, Symbols& symbols) {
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
  pod.fargate |= injection.fargate;
  PodSpec spec = *pod.spec;
  append(spec.containers, injection.containers);
  if (!pod.node.empty()) turn_node_name_into_affinity(pod, spec);
  pod.spec = std::make_shared<const PodSpec>(std::move(spec));
  return pod;
}

/// The number at the end of a StatefulSet pod's name.
inline std::int64_t ordinal_of(const Pod& pod) {
  return parse_integer(std::string_view(pod.name).substr(pod.name.rfind('-') + 1)).value_or(-1);
}

/// For one that has its name.
inline void label_ordinal(Pod& pod, Symbols& symbols) {
  pod.labels[symbols.intern("statefulset.kubernetes.io/pod-name")] = symbols.intern(pod.name);
  pod.labels[symbols.intern("apps.kubernetes.io/pod-index")] = symbols.intern(std::to_string(ordinal_of(pod)));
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
  return selects(*daemon.spec, node) && blocking_taint(daemon.spec->tolerations, node.taints) == nullptr;
}

}  // namespace sim::detail::workloads
