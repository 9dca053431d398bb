#pragma once

#include "sim/detail/cloud/ec2.hpp"

#include "engine/timed/pods.hpp"
#include "engine/timed/sampler.hpp"

namespace sim::detail::timed {

/// What is true of EC2 at each moment: capacity, prices, interruptions and faults. No autoscaler reads it; they launch,
/// and see what comes of it.
class Cloud {
 public:
  explicit Cloud(TimedRun& world);

  void begin();
  void begin_fault(const ScenarioEvent& event);
  void interrupt(const ScenarioEvent::Interrupt& wanted);

  void note_instance(NodeId id);
  void forget_instance(NodeId id);

  /// Null unless a policy denies the launches of a pool or a group, like the next.
  [[nodiscard]] std::shared_ptr<const Blame> why_it_is_denied(Symbol pool) const;
  [[nodiscard]] std::shared_ptr<const Blame> why_it_never_joins(Symbol pool) const;
  /// The fault for which EC2 has no such instance. Null if it has one.
  [[nodiscard]] const std::string* shortage_of(const InstanceType& type, const Market& market) const;

  /// Blames the pods that a launch was for. The autoscaler acts on the failure until `until`.
  void note_failure(const Blame& blame, std::span<const PodId> pods, Duration until);
  /// The fault whose failure still has the autoscaler find no way for a pod, if there is one.
  [[nodiscard]] std::string fault_behind(PendingReason reason) const;

 private:
  struct Fault {
    const ScenarioEvent* event;
    std::string name;
  };
  struct Stock {
    const SpotMarket::Pool* pool;
    std::string name;
    double instances = 0;
    std::vector<NodeId> users;  // oldest first, without those that have had notice
  };

  template <class Kind>
  [[nodiscard]] const Fault* fault_of_pool(Symbol pool) const;
  [[nodiscard]] bool covers(const OfferingPattern& pattern, NodeId id) const;
  void give_notice(NodeId id, const std::string& fault);
  void follow(Stock& stock);
  void follow_prices(std::size_t next);
  [[nodiscard]] std::optional<std::size_t> catalog_zone(std::string_view name) const;

  TimedRun& world_;
  Sampler sampler_;
  std::vector<Fault> faults_;
  std::deque<Stock> stocks_;
  std::map<std::string, double, std::less<>> interruption_rates_;  // for each month, by instance type
  std::map<PendingReason, std::pair<std::string, Duration>> failures_;
};

}  // namespace sim::detail::timed
