#pragma once

#include "engine/timed/component.hpp"
#include "engine/timed/sampler.hpp"

namespace sim::detail::timed {

/// What happens in EC2 over time: faults begin and end, spot pools fill up, prices move and instances are interrupted.
class CloudEvents : Component {
 public:
  using Component::Component;

  void begin();
  void begin_fault(const ScenarioEvent& event);
  void interrupt(const ScenarioEvent::Interrupt& wanted);

  void note_instance(NodeId id);
  void forget_instance(NodeId id);

  /// Blames the pods that a failed launch was for. The autoscaler acts on the failure until `until`.
  void note_failure(const Failure& failure, std::span<const PodId> pods, Duration until);
  /// The fault whose failure still keeps the autoscaler from finding a node for a pod, if there is one.
  [[nodiscard]] FaultId fault_behind(PendingReason reason) const;

 private:
  /// A spot pool of the scenario. Its fault is in force while it has no instance to spare.
  struct Stock {
    const SpotMarket::Pool* pool;
    FaultId fault;
    double instances = 0;
    std::vector<NodeId> users;  // oldest first, without those that have had notice
  };

  [[nodiscard]] bool is_among(const OfferingPattern& pattern, NodeId id) const;
  void give_notice(NodeId id, FaultId fault);
  void follow(Stock& stock);
  void update_fault(const Stock& stock);
  void follow_prices(std::size_t next);
  [[nodiscard]] std::optional<std::size_t> catalog_zone(std::string_view name) const;

  // Interruptions have a generator of their own, so that a change of a delay does not move them.
  Sampler sampler_{~world_.options().seed.value_or(0)};
  FaultId drawn_interruptions_ = world_.faults().add({.name = "interruptions"});
  std::deque<Stock> stocks_;
  std::map<std::string, double, std::less<>> interruption_rates_;  // for each month, by instance type
  std::map<PendingReason, std::pair<FaultId, Duration>> failures_;
};

}  // namespace sim::detail::timed
