#include "engine/world/faults.hpp"

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"

namespace sim::detail {

bool covers(const OfferingPattern& pattern, Symbol capacity_type, Symbol zone, std::string_view instance_type) {
  return glob_matches(pattern.capacity_type, capacity_type.text()) && glob_matches(pattern.zone, zone.text()) &&
         (pattern.instance_type == "*" || glob_matches(pattern.instance_type, instance_type));
}

void Faults::begin(FaultId id) {
  if (!contains(in_force_, id)) in_force_.push_back(id);
}

template <class Test>
FaultId Faults::find(Fault::Kind kind, Test applies) const {
  const FaultId* found =
      find_if(in_force_, [&](FaultId id) { return faults_[id].kind == kind && applies(faults_[id]); });
  return found != nullptr ? *found : FaultId{};
}

std::optional<Failure> Faults::failure(FaultId id, Symbol victim) const {
  if (!id) return std::nullopt;
  if (const std::optional<Cause>& evidence = faults_[id].evidence) return Failure{*evidence, id};
  if (faults_[id].kind == Fault::Kind::NeverJoins) {
    return Failure{{PendingReason::NodeNeverJoined,
                    fmt::format("an instance of {} was launched, and is paid for, but never joins", victim)},
                   id};
  }
  return Failure{
      {PendingReason::LaunchDenied,
       fmt::format("a policy denies the launches of {} (UnauthorizedOperation), whatever their type or zone", victim)},
      id};
}

std::optional<Failure> Faults::of_pool(Fault::Kind kind, Symbol pool) const {
  return failure(find(kind, [&](const Fault& each) { return glob_matches(each.pools, pool.text()); }), pool);
}

std::optional<Failure> Faults::of_group(Fault::Kind kind, const NodeGroup& group) const {
  const auto applies = [&](const Fault& each) {
    return each.scaling_group == group.scaling_group || glob_matches(each.groups, group.name.text());
  };
  return failure(find(kind, applies), group.name);
}

std::optional<Failure> Faults::of_node_claim(Symbol claim) const {
  return failure(find(Fault::Kind::NeverJoins, [&](const Fault& each) { return each.node_claim == claim; }), claim);
}

FaultId Faults::shortage_of(Symbol capacity_type, Symbol zone, std::string_view instance_type) const {
  return find(Fault::Kind::NoCapacity,
              [&](const Fault& each) { return covers(each.offerings, capacity_type, zone, instance_type); });
}

}  // namespace sim::detail
