#pragma once

#include <map>
#include <optional>
#include <string>

#include "sim/engine/engine.hpp"

#include "analysis/pool_funnel.hpp"

namespace sim::detail {

/// Explains the pods that a finished run left without a node.
class RootCauses {
 public:
  explicit RootCauses(Engine& engine);

  Cause of(PodId pod);
  /// kube-scheduler's sentence at the pod's first refusal.
  std::string scheduler_message(PodId pod);
  /// Why kube-scheduler refuses a node that the autoscaler meant for the pod.
  std::string disagreement(PodId pod, NodeId node);

 private:
  Cause inherited(PodId pod);
  std::optional<Cause> from_claims(PodId pod) const;
  Cause from_scheduler(PodId pod);
  Cause from_autoscaler(PodId pod, const karpenter::Demand& demand);
  std::shared_ptr<const scheduler::Rejection> ask_scheduler(PodId pod, NodeId only = {});

  Engine& engine_;
  const Cluster& cluster_;
  Dice dice_;
  std::optional<scheduler::Scheduler> scheduler_;
  std::map<const karpenter::Demand*, Finding> findings_;
  std::map<PodId, PodId> first_in_line_;
};

}  // namespace sim::detail
