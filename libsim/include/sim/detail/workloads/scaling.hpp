#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/base/warnings.hpp"
#include "sim/detail/cluster/limits.hpp"
#include "sim/detail/cluster/owners.hpp"
#include "sim/model/options.hpp"

namespace sim::detail::workloads {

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

/// What `scale` makes of a workload that now has `replicas`.
inline std::int64_t scaled_replicas(const Workload& workload, std::int64_t replicas, const Scale& scale) {
  constexpr double rounding_slack = 1e-9;  // so that 10 times 1.1 is 11
  const double wanted =
      std::ceil((scale.multiply ? scale.amount * static_cast<double>(replicas) : scale.amount) - rounding_slack);
  if (std::isnan(wanted) || wanted < 0 || wanted > max_pods) {
    throw InputError(
        fmt::format("cannot scale {}/{} to {} replicas; give 0 to {}", workload.ns, workload.name, wanted, max_pods));
  }
  return static_cast<std::int64_t>(wanted);
}

inline void resize(Workload& workload, const Scale& scale, Warnings& warnings) {
  workload.replicas = scaled_replicas(workload, workload.replicas, scale);
  workload.resized = true;
  if (workload.completions_left && *workload.completions_left < workload.replicas) {
    warnings.add(fmt::format("Job {}/{} has {} left, and runs no more pods than that", workload.ns, workload.name,
                             counted(static_cast<std::size_t>(*workload.completions_left), "completion")));
  }
}

inline bool matches(const Scale& scale, const Workload& workload) {
  return glob_matches(scale.kind, lower_case(to_string(workload.kind))) && glob_matches(scale.ns, workload.ns.text()) &&
         glob_matches(scale.name, workload.name.text());
}

/// Lists the workloads that could be scaled, those of the same name or namespace first.
inline std::string no_match_message(const Scale& scale, const Snapshot& snapshot, const Owners& owners) {
  std::vector<std::string> others;
  for (const Workload& workload : snapshot.workloads) {
    const bool near = workload.ns.text() == scale.ns || workload.name.text() == scale.name;
    if (sets_replicas(workload, owners))
      others.insert(near ? others.begin() : others.end(), fmt::format("{}/{}", workload.ns, workload.name));
  }
  return fmt::format("cannot scale {}{}/{}: no Deployment, StatefulSet, ReplicaSet or Job matches; the inputs have {}",
                     scale.kind == "*" ? "" : scale.kind + "/", scale.ns, scale.name,
                     others.empty() ? "none, so add them to the dump" : list_some(others, 8));
}

/// Whatever its metrics say, an HPA keeps a workload within its bounds, unless the workload has no replicas at all.
/// KEDA also raises it from zero.
inline void apply_scaler_bounds(Snapshot& snapshot) {
  if (snapshot.scalers.empty()) return;
  const Owners owners(snapshot);
  for (const Scaler& scaler : snapshot.scalers) {
    const Workload* target = owners.find(scaler.ns, scaler.target);
    if (target == nullptr || (scaler.keda ? scaler.keda->paused || scaler.keda->idle_replicas : target->replicas == 0))
      continue;
    Workload& workload = snapshot.workloads[static_cast<std::size_t>(target - snapshot.workloads.data())];
    const std::int64_t replicas = std::clamp(workload.replicas, scaler.min, scaler.max);
    workload.resized |= replicas != workload.replicas;
    workload.replicas = replicas;
  }
}

inline void apply_scales(Snapshot& snapshot, std::span<const Scale> scales, Warnings& warnings) {
  const Owners owners(snapshot);
  for (const Scale& scale : scales) {
    bool matched = false;
    for (Workload& workload : snapshot.workloads) {
      if (!sets_replicas(workload, owners) || !matches(scale, workload)) continue;
      resize(workload, scale, warnings);
      warn_past_bounds(workload, snapshot, warnings);
      matched = true;
    }
    if (!matched) throw InputError(no_match_message(scale, snapshot, owners));
  }
}

}  // namespace sim::detail::workloads
