#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/detail/cloud/failure.hpp"
#include "sim/model/node_group.hpp"
#include "sim/model/options.hpp"

namespace sim::detail {

/// Something that goes wrong between an autoscaler's decision and a node that takes pods. It comes from a scenario's
/// event, or from evidence in the snapshot. An autoscaler learns of it only by failing.
struct Fault {
  enum class Kind : std::uint8_t {
    NoCapacity,    ///< EC2 has no instance of `offerings`.
    LaunchDenied,  ///< No launch of the NodePools or node groups succeeds, whatever it asks for.
    NeverJoins,    ///< Their instances start and are paid for, but no node becomes Ready.
    Other          ///< It affects no launch, and is only something to blame.
  };

  Kind kind = Kind::Other;
  std::string name;  ///< As the scenario writes it.
  OfferingPattern offerings;
  std::string pools;                         ///< A glob over NodePools. An empty one matches none.
  std::string groups;                        ///< A glob over node groups. An empty one matches none.
  std::optional<std::string> scaling_group;  ///< One node group, by the name of its Auto Scaling group.
  Symbol node_claim;                         ///< One NodeClaim that already has its instance.
  std::optional<Cause> evidence;             ///< What the snapshot says of it.
};

/// Whether a pattern takes in one instance type in one zone.
bool covers(const OfferingPattern& pattern, Symbol capacity_type, Symbol zone, std::string_view instance_type);

/// The faults of a run. Where several are in force, the one that began first is to blame.
class Faults {
 public:
  /// The fault has no effect until it begins.
  FaultId add(Fault fault) { return faults_.add(std::move(fault)); }
  void begin(FaultId id);
  void end(FaultId id) { std::erase(in_force_, id); }
  const Fault& operator[](FaultId id) const { return faults_[id]; }

  /// The failure that a fault of this kind causes now, if one is in force for the pool, the group or the claim.
  [[nodiscard]] std::optional<Failure> of_pool(Fault::Kind kind, Symbol pool) const;
  [[nodiscard]] std::optional<Failure> of_group(Fault::Kind kind, const NodeGroup& group) const;
  [[nodiscard]] std::optional<Failure> of_node_claim(Symbol claim) const;
  /// The fault for which EC2 has no such instance now, if there is one.
  [[nodiscard]] FaultId shortage_of(Symbol capacity_type, Symbol zone, std::string_view instance_type) const;

 private:
  template <class Test>
  [[nodiscard]] FaultId find(Fault::Kind kind, Test applies) const;
  [[nodiscard]] std::optional<Failure> failure(FaultId id, Symbol victim) const;

  IdVector<FaultId, Fault> faults_;
  std::vector<FaultId> in_force_;
};

}  // namespace sim::detail
