#pragma once

#include "sim/model/snapshot.hpp"

#include "engine/run_log.hpp"

namespace sim::detail {

/// Something in the inputs that shows why nodes do not come.
struct Sign {
  Cause cause;
  std::string object;
  std::string field;
  std::string hint;
  Symbol pool;  ///< Empty if it is about all of them, or it does not say.
  /// For a refusal by EC2 that Karpenter takes for a lack of capacity, and goes round: the offerings that it is about.
  std::optional<OfferingPattern> offerings;
  Symbol claim;                      ///< Set if only this NodeClaim is stuck.
  std::optional<std::string> group;  ///< Set if it is about an Auto Scaling group, or with no name about all of them.
};

/// What Events, conditions and the autoscaler's own pods show. A failure counts until a later launch has succeeded.
struct Signs {
  explicit Signs(const Snapshot& snapshot);

  /// For the engine. `autoscaler_runs` overrules `outage`.
  [[nodiscard]] LaunchFaults faults(const Snapshot& snapshot, bool autoscaler_runs) const;
  /// The sign that a pod's cause came from, or null.
  [[nodiscard]] const Sign* behind(const Cause& cause) const;

  std::vector<Sign> failures;
  std::optional<Sign> outage;   ///< The autoscaler does not run,
  bool outage_may_end = false;  ///< but kube-scheduler has yet to look at a pod of it.
};

/// Whether a pod or a template is Karpenter's, or that of either autoscaler.
bool is_karpenter(const PodSpec& spec, std::string_view workload);
bool is_autoscaler(const PodSpec& spec, std::string_view workload);

}  // namespace sim::detail
