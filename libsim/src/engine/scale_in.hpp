#pragma once

#include "sim/engine/engine.hpp"

#include "control/disruption/disruptor.hpp"

namespace sim::detail {

/// What one action did, with all that followed from it.
struct Step {
  struct Move {
    PodId pod;
    NodeId from;
    NodeId to;
  };

  ActionKind kind = ActionKind::Settle;
  std::vector<NodeId> removed;
  std::vector<std::pair<std::size_t, Resources>>
      launches;  ///< Places in the record, each with what its node then held.
  std::vector<Move> moves;
  HourlyPrice saving;
};

/// Runs an engine with Karpenter's disruption loop on. It is the part of the engine that takes nodes away.
class ScaleIn {
 public:
  explicit ScaleIn(Engine& engine);

  /// Lets what the snapshot has under way finish. With one round to go, the decision sees the snapshot as it is.
  void settle();
  /// After `settle`: until nothing more happens, or `Options::rounds` actions are done.
  void run();
  /// In place of `run`: carries out a packer's plan, found within `seconds` if they are given.
  void repack(std::optional<double> seconds);
  /// Calls `visit` with each node that is left and its hold, while the engine's last decision is the trial for it.
  void examine(const std::function<void(NodeId, const disruption::Hold&)>& visit);

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] const disruption::Ledger& ledger() const { return ledger_; }
  [[nodiscard]] HourlyPrice cost() const;

 private:
  struct Mark {
    std::size_t launches;
    std::size_t displacements;
    std::size_t placements;
  };

  [[nodiscard]] Mark mark() const;
  disruption::Disruptor next_turn();
  [[nodiscard]] disruption::Hold hold_after_packing(NodeId node) const;
  bool wait();
  bool carry_out(const disruption::Trial& trial, bool as_planned);
  void note_failed_launch(const disruption::Trial& trial);
  void bind_as_planned(const disruption::Trial& trial, const Mark& start);
  void remove(NodeId node);
  void close_step(Step step, const Mark& start);
  void watch_for_churn(const Step& step, const std::vector<PodId>& refused);

  Engine& engine_;
  Cluster& cluster_;
  Record& record_;
  disruption::Ledger ledger_;
  bool repacked_ = false;
  Duration now_{};
  std::vector<Step> steps_;
  std::map<PodId, int> strikes_;  // how often each was refused in an action that saved nothing
  std::map<NodeId, int> failed_launches_;
};

}  // namespace sim::detail
