#pragma once

#include "sim/detail/karpenter/provisioner.hpp"

#include "engine/timed/pods.hpp"

namespace sim::detail::timed {

/// Karpenter's provisioner with its batches, and the launch of each NodeClaim.
class ProvisioningLoop {
 public:
  explicit ProvisioningLoop(TimedRun& world);

  /// At the end of each moment: asks for a turn if one could come to something.
  void notice();
  /// Opens a batch, or keeps it open.
  void trigger();
  /// Creates a NodeClaim. `on_outcome` is told whether its node became Ready.
  void order(const karpenter::PlannedNodeClaim& node_claim, const Selector& requirements,
             std::function<void(bool)> on_outcome = {});
  /// Karpenter takes an interruption for a sign of shortage.
  void avoid_offering_of(NodeId id);

  /// While any NodeClaim has no instance, Karpenter decides nothing.
  [[nodiscard]] bool is_stalled() const { return unlaunched_ > 0; }
  [[nodiscard]] bool has_batch() const { return batch_.has_value(); }
  /// The nodes on which its latest decision expects pods that still wait.
  [[nodiscard]] std::vector<NodeId> nominated() const;

 private:
  struct Order {
    Symbol name;
    const NodePool* pool = nullptr;
    TypeTable* table = nullptr;
    Selector requirements;
    std::vector<Offer> options;
    std::vector<Handle<PodId>> planned;
    std::function<void(bool)> on_outcome;
    Duration created{};
    Duration backoff = std::chrono::seconds(1);
  };
  struct Batch {
    Duration opened;
    Duration touched;
  };

  [[nodiscard]] bool has_work() const;
  void close_batch();
  void decide();
  void carry_out(const karpenter::Provisioner& decision);
  void launch(const std::shared_ptr<Order>& order);
  void retry(const std::shared_ptr<Order>& order, const std::shared_ptr<const Blame>& blame);
  void give_up(Order& order);
  void note_failure(const Order& order, const Blame& blame, Duration until);
  void avoid(const std::vector<std::tuple<Symbol, Symbol, std::size_t>>& offerings);

  TimedRun& world_;
  Timer batch_end_;
  Timer tick_;
  std::optional<Batch> batch_;
  std::size_t unlaunched_ = 0;
  std::shared_ptr<const Blame> stall_;
  std::vector<std::pair<Handle<PodId>, Handle<NodeId>>> nominations_;

  // What the latest decision saw.
  Duration decided_at_{};
  std::uint64_t refusals_ = 0;
  std::optional<std::pair<std::uint64_t, std::uint64_t>> versions_;
};

}  // namespace sim::detail::timed
