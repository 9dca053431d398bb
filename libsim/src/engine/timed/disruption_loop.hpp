#pragma once

#include "control/disruption/disruptor.hpp"
#include "engine/timed/pods.hpp"

namespace sim::detail::timed {

/// Karpenter's disruption loop: it polls, takes time to think, validates, launches the replacement, and then drains.
class DisruptionLoop {
 public:
  explicit DisruptionLoop(TimedRun& world);

  /// At the end of each moment: asks for a turn if one could come to something.
  void notice();

 private:
  /// An action whose replacements are starting.
  struct PendingCommand {
    std::vector<Handle<NodeId>> nodes;
    Pods::Reason reason;
    std::size_t awaited = 0;
  };

  void turn();
  [[nodiscard]] bool must_wait() const;
  void update_ledger();
  void forget_failures();
  [[nodiscard]] bool may_succeed_now(NodeId node, std::span<const NodeId> changed) const;
  disruption::Disruptor consult();
  void rest();
  [[nodiscard]] Duration next_timer() const;
  void validate(const disruption::Command& command, const std::vector<Handle<NodeId>>& nodes);
  void carry_out(const disruption::Command& command, const karpenter::RequirementSets& sets);
  void conclude(PendingCommand& pending, bool goes_ahead);

  TimedRun& world_;
  Timer poll_;
  Duration free_at_{};  // when its latest turn was over
  bool is_validating_ = false;
  bool is_busy_ = false;  // pods were waiting or being drained at the latest turn
  Duration acted_at_{};
  Duration timer_at_ = Duration::max();
  std::uint64_t version_ = 0;  // the cluster's at the latest turn, like the next
  std::uint64_t offerings_version_ = 0;

  disruption::Failures failures_;
  std::uint64_t cleared_version_ = 0;
  Duration cleared_at_{};
};

}  // namespace sim::detail::timed
