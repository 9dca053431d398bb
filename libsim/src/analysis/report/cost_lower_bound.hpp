#pragma once

#include "engine/run_view.hpp"

namespace sim::detail {
namespace optimizer {
struct BindingHistory;
struct Translation;
}  // namespace optimizer

/// The least that nodes for a set of pods can cost, if the pools may pack them in any way. It leaves out the account's
/// ceilings, which can only raise the cost.
class CostLowerBound {
 public:
  /// Bounds the new nodes for the pods that a finished run placed.
  static CostLowerBound of_placed_pods(const RunView& view);
  /// Bounds the whole cluster as it is now. The pods of `removable` nodes may move, and each of those nodes is on offer
  /// once at its price. The other nodes cost `fixed` together. A pod that stays need not keep its spread or affinity,
  /// so this bound leaves those out too.
  static CostLowerBound of_cluster(const RunView& view, FlatMap<NodeId, HourlyPrice> removable, HourlyPrice fixed);

  /// The bound to report beside `cost`, which is what the same pods cost at the end of the run. See `checked_bound`.
  [[nodiscard]] HourlyPrice checked_against(HourlyPrice cost) const;

  struct Purchase {
    const NodePool* pool;
    const InstanceType* type;
    HourlyPrice price;
  };
  /// The nodes that a greedy packer buys under the same relaxed rules.
  [[nodiscard]] std::vector<Purchase> greedy_fleet() const;

 private:
  CostLowerBound(const RunView& view, const Cluster& cluster, std::vector<PodId> pods,
                 FlatMap<NodeId, HourlyPrice> removable, const optimizer::BindingHistory* history);
  [[nodiscard]] bool plan_is_feasible() const;

  const RunView* view_;
  std::vector<PodId> pods_;
  std::shared_ptr<const optimizer::Translation> translation_;
  HourlyPrice bound_;
};

}  // namespace sim::detail
