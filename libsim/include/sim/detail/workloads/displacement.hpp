#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "sim/detail/cluster/owners.hpp"
#include "sim/detail/rules/taints.hpp"

namespace sim::detail::workloads {

/// What the controller of an evicted pod does about it.
enum class Replacement : std::uint8_t {
  None,      ///< The pod has no controller, or was already ending.
  AtOnce,    ///< Another pod is created while this one is still stopping.
  SameName,  ///< A StatefulSet creates the pod again once it is gone.
  SameNode   ///< A DaemonSet creates the pod again once it is gone, if the node stays.
};

inline Replacement replacement_of(const Pod& pod) {
  if (pod.finished || !has_controller(pod)) return Replacement::None;
  if (pod.owner.kind == WorkloadKind::StatefulSet) return Replacement::SameName;
  if (pod.terminating) return Replacement::None;
  return pod.owner.kind == WorkloadKind::DaemonSet ? Replacement::SameNode : Replacement::AtOnce;
}

/// Whether a pod needs another node when its own goes.
inline bool moves_elsewhere(const Pod& pod) {
  return replacement_of(pod) == Replacement::AtOnce || replacement_of(pod) == Replacement::SameName;
}

/// Whether the work of a pod is lost with its node, since nothing creates the pod again.
inline bool is_lost(const Pod& pod) { return pod.active() && pod.owner.kind == WorkloadKind::None; }

/// How long the NoExecute taints of its node still let a pod stay. Nullopt if it may stay for ever.
inline std::optional<Duration> time_until_expelled(const Pod& pod, const Node& node, Time now) {
  std::optional<Duration> left;
  for (const Taint& taint : node.taints) {
    if (taint.effect != TaintEffect::NoExecute || pod.owner.kind == WorkloadKind::Node) continue;
    const bool is_of_health = taint.key == value::not_ready_taint || taint.key == value::unreachable_taint;
    // The controllers add these tolerations, without a limit, to every pod of a DaemonSet.
    if (is_of_health && pod.owner.kind == WorkloadKind::DaemonSet) continue;
    const Toleration* toleration = find_if(pod.spec->tolerations, [&](const Toleration& each) {
      return tolerates({&each, 1}, taint);
    });
    if (toleration != nullptr && !toleration->seconds) continue;

    constexpr std::int64_t admission_default = 300;
    const std::int64_t seconds = toleration != nullptr ? *toleration->seconds : is_of_health ? admission_default : 0;
    const Duration served = is_of_health && node.ready_since != Time{} ? now - node.ready_since : Duration{};
    const Duration stay =
        std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, std::numeric_limits<std::int32_t>::max()));
    left = std::min(left.value_or(Duration::max()), std::max(stay - served, Duration{}));
  }
  return left;
}

/// Makes a pod stand for its replacement, which has no node and no status yet.
inline void unbind(Pod& pod) {
  pod.node = pod.nominated_node = pod.trouble = {};
  pod.started.reset();
  pod.terminating = pod.in_grace_period = pod.ready = pod.unready = pod.unschedulable = false;
  pod.scheduler_message.clear();
}

/// Takes some pods off their nodes. Those that a controller replaces stay, unbound and under the same name. The others
/// are removed, and returned.
template <class Test>
std::vector<Pod> displace(std::vector<Pod>& pods, Test is_displaced) {
  const auto vanishes = [&](const Pod& pod) { return !moves_elsewhere(pod) && is_displaced(pod); };
  std::vector<Pod> gone;
  std::ranges::copy_if(pods, std::back_inserter(gone), vanishes);
  std::erase_if(pods, vanishes);
  for (Pod& pod : pods) {
    if (is_displaced(pod)) unbind(pod);
  }
  return gone;
}

}  // namespace sim::detail::workloads
