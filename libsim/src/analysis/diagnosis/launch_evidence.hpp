#pragma once

#include "sim/model/snapshot.hpp"

#include "engine/world/faults.hpp"

namespace sim::detail {

/// What to do about an instance that does not join the cluster.
inline constexpr const char* check_joining =
    "check that the node role has an access entry or is mapped in aws-auth, the route and security groups to the API "
    "server, the AMI and its user data, "
    "and the instance's console output";

/// Something in the inputs that shows why nodes do not come.
struct Symptom {
  Cause cause;
  std::string object;
  std::string field;
  std::string hint;
  Symbol pool;  ///< Empty if it concerns all pools, or does not say which.
  /// The offerings concerned, if Karpenter takes EC2's error for a lack of capacity and tries others.
  std::optional<OfferingPattern> offerings;
  Symbol claim;                      ///< Set if only this NodeClaim is stuck.
  std::optional<std::string> group;  ///< The Auto Scaling group concerned; an empty name means all.
};

/// What Events, conditions and the autoscaler's own pods show. A failure counts until a later launch has succeeded.
struct LaunchEvidence {
  explicit LaunchEvidence(const Snapshot& snapshot);

  /// The faults that make a run fail in the same way. With `autoscaler_runs`, the outage is left out.
  [[nodiscard]] std::vector<Fault> faults(bool autoscaler_runs) const;
  /// The symptom that one of those faults came from. Null for any other fault, or none.
  [[nodiscard]] const Symptom* symptom_of(FaultId fault) const;

  std::vector<Symptom> failures;
  std::optional<Symptom> outage;  ///< Set if the autoscaler does not run.
  bool outage_may_end = false;    ///< kube-scheduler has yet to try one of the autoscaler's pods.
};

/// Whether a pod spec runs Karpenter, Cluster Autoscaler, or either.
bool is_karpenter(const PodSpec& spec, std::string_view workload);
bool is_cluster_autoscaler(const PodSpec& spec);
bool is_autoscaler(const PodSpec& spec, std::string_view workload);

}  // namespace sim::detail
