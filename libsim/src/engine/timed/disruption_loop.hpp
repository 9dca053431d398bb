#pragma once

#include "control/disruption/disruptor.hpp"
#include "engine/timed/component.hpp"

namespace sim::detail::timed {

/// Karpenter's disruption loop: it polls, takes time to think, validates, launches the replacement, and then drains.
class DisruptionLoop : Component {
 public:
  using Component::Component;

  void begin();
  /// At the end of each moment: asks for a turn if one could come to something.
  void notice();
  /// A pod was bound or deleted, a node came or went, or a NodePool changed.
  void note_change();
  /// A node has gone with pods on it that no drain evicts. Their deletion, a minute later, is one more change.
  void note_orphaned_pods();
  /// Calls `visit` with each node that seems overdue to go, and why it stays. Karpenter's last decision is then the
  /// trial for that node.
  void examine_overdue(const std::function<void(NodeId, const disruption::DisruptionBlocker&)>& visit);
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
  /// Tries the methods from the one at this place in `disruption::methods`.
  void search_from(std::size_t first);
  [[nodiscard]] bool skips(ActionKind method);
  [[nodiscard]] bool is_large() const {
    return static_cast<std::size_t>(recorder_.nodes()) > disruption::most_nodes_retried;
  }
  void update_candidates();
  void forget_failures();
  [[nodiscard]] bool may_succeed_now(NodeId node, std::span<const NodeId> changed) const;
  disruption::Disruptor consult();
  void rest();
  [[nodiscard]] Duration next_timer();
  void wait_for_window(const NodePool& pool, bool is_rolling, Duration change);
  void validate(const disruption::Command& command, const std::vector<Handle<NodeId>>& nodes);
  void carry_out(const disruption::Command& command);
  void conclude(PendingCommand& pending, bool goes_ahead);

  Timer poll_{events_, [this] { turn(); }};
  Duration free_at_{};           // when its latest turn was over
  Duration first_collection_{};  // of the pod garbage collector
  bool is_validating_ = false;
  // A method that has found nothing to do is skipped until the cluster changes, or five minutes are over.
  std::vector<ActionKind> exhausted_;
  Duration changed_at_{};
  Duration skips_until_ = Duration::max();
  bool is_busy_ = false;  // pods were waiting or being drained at the latest turn
  Duration timer_at_ = Duration::max();
  std::set<Symbol> had_a_window_;  // the pools whose scheduled budgets have allowed consolidation at some time
  // What the latest turn saw.
  std::uint64_t version_ = 0;
  std::optional<std::uint64_t> offerings_version_;

  disruption::Failures failures_;
  std::uint64_t cleared_version_ = 0;
  Duration cleared_at_{};
};

}  // namespace sim::detail::timed
