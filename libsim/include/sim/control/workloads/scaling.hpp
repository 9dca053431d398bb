#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/base/warnings.hpp"
#include "sim/cluster/owners.hpp"
#include "sim/model/options.hpp"

namespace sim::detail::workloads {

/// The most pods that one run takes on. Kubernetes itself supports 150,000.
inline constexpr std::int64_t max_pods = 1'000'000;

/// Whether a workload decides its own number of pods: a Deployment does, its ReplicaSets do not.
inline bool sets_replicas(const Workload& workload, const Owners& owners) {
  return workload.kind != WorkloadKind::DaemonSet && owners.find(workload.ns, workload.owner) == nullptr;
}

inline void warn_past_bounds(const Workload& workload, const Snapshot& snapshot, Warnings& warnings) {
  for (const ReplicaBounds& bounds : snapshot.replica_bounds) {
    if (bounds.ns != workload.ns || bounds.target != Owner{workload.kind, workload.name}) continue;
    if (workload.replicas >= bounds.min && workload.replicas <= bounds.max) continue;
    warnings.add(fmt::format("{}/{} is scaled to {}, but HorizontalPodAutoscaler {} would keep it between {} and {}",
                             workload.ns, workload.name, workload.replicas, bounds.name, bounds.min, bounds.max));
  }
}

inline void apply_scales(Snapshot& snapshot, std::span<const Scale> scales, Warnings& warnings) {
  const Owners owners(snapshot);
  for (const Scale& scale : scales) {
    std::vector<std::string> others;
    bool matched = false;
    for (Workload& workload : snapshot.workloads) {
      if (!sets_replicas(workload, owners)) continue;
      if (!glob_matches(scale.kind, lower_case(to_string(workload.kind))) ||
          !glob_matches(scale.ns, workload.ns.text()) || !glob_matches(scale.name, workload.name.text())) {
        const bool near = workload.ns.text() == scale.ns || workload.name.text() == scale.name;
        others.insert(near ? others.begin() : others.end(), fmt::format("{}/{}", workload.ns, workload.name));
        continue;
      }
      constexpr double rounding_slack = 1e-9;  // so that 10 times 1.1 is 11
      const double wanted = std::ceil(
          (scale.multiply ? scale.amount * static_cast<double>(workload.replicas) : scale.amount) - rounding_slack);
      if (std::isnan(wanted) || wanted < 0 || wanted > max_pods) {
        throw InputError(fmt::format("cannot scale {}/{} to {} replicas; give 0 to {}", workload.ns, workload.name,
                                     wanted, max_pods));
      }
      workload.replicas = static_cast<std::int64_t>(wanted);
      workload.resized = matched = true;
      warn_past_bounds(workload, snapshot, warnings);
      if (workload.completions_left && *workload.completions_left < workload.replicas) {
        warnings.add(fmt::format("Job {}/{} has {} left, and runs no more pods than that", workload.ns, workload.name,
                                 counted(static_cast<std::size_t>(*workload.completions_left), "completion")));
      }
    }
    if (matched) continue;
    throw InputError(fmt::format(
        "cannot scale {}{}/{}: no Deployment, StatefulSet, ReplicaSet or Job matches; {}",
        scale.kind == "*" ? "" : scale.kind + "/", scale.ns, scale.name,
        others.empty() ? "the inputs have none, so add them to the dump" : "the inputs have " + list_some(others, 8)));
  }
}

}  // namespace sim::detail::workloads
