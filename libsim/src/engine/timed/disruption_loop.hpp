#pragma once

#include "control/disruption/disruptor.hpp"
#include "engine/timed/component.hpp"

namespace sim::detail::timed {

/// Karpenter's disruption loop: it polls, takes time to think, validates, launches the replacement, and then drains.
class DisruptionLoop : Component {
 public:
  using Component::Component;

  /// At the end of each moment: asks for a turn if one could come to something.
  void notice();
  /// Tries every node again, after a change that belongs to no node.
  void reconsider() { offerings_version_.reset(); }

 private:
  /// An action whose replacements are starting.
  struct PendingCommand {
    std::vector<Handle<NodeId>> nodes;
    Removal reason;
    std::size_t awaited = 0;
  };

  void turn();
  [[nodiscard]] bool is_large() const {
    return static_cast<std::size_t>(recorder_.nodes()) > disruption::most_nodes_retried;
  }
  void update_candidates();
  void forget_failures();
  [[nodiscard]] bool may_succeed_now(NodeId node, std::span<const NodeId> changed) const;
  disruption::Disruptor consult();
  void rest();
  [[nodiscard]] Duration next_timer() const;
  void validate(const disruption::Command& command, const std::vector<Handle<NodeId>>& nodes);
  void carry_out(const disruption::Command& command);
  void conclude(PendingCommand& pending, bool goes_ahead);

  Timer poll_{events_, [this] { turn(); }};
  Duration free_at_{};  // when its latest turn was over
  bool is_validating_ = false;
  bool is_busy_ = false;  // pods were waiting or being drained at the latest turn
  Duration timer_at_ = Duration::max();
  // What the latest turn saw.
  std::uint64_t version_ = 0;
  std::optional<std::uint64_t> offerings_version_;

  disruption::Failures failures_;
  std::uint64_t cleared_version_ = 0;
  Duration cleared_at_{};
};

}  // namespace sim::detail::timed
