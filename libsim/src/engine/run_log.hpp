#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "sim/detail/cloud/ec2.hpp"
#include "sim/detail/scheduler/message.hpp"
#include "sim/model/node_group.hpp"
#include "sim/model/plan.hpp"

// What happened in a run, in the engine's own terms.

namespace sim::detail {

enum class PodPhase : std::uint8_t {
  Untouched,  ///< It stays as the snapshot has it, or is no concern of these controllers.
  Waiting,
  Placed,
  Blocked,  ///< It can never run, for `PodRecord::cause`.
  Gone
};

struct PodRecord {
  PodPhase phase = PodPhase::Untouched;
  /// Where it was placed. While it waits: for a DaemonSet's pod its own node, else where the autoscaler expects it.
  NodeId node;
  bool refused = false;  ///< By kube-scheduler, so the autoscaler sees it.
  std::shared_ptr<const scheduler::Rejection> first_rejection;
  std::optional<Cause> cause;
};

struct Launch {
  NodeId node;
  int round = 0;
  const NodePool* pool = nullptr;
  TypeTable* table = nullptr;
  Offer offer;
  std::vector<Offer> options;  ///< All that EC2 was asked to choose from.
  Resources estimate;          ///< The allocatable that the autoscaler planned with.
  std::vector<PodId> planned;
  bool by_group = false;  ///< Then `pool` has only the name of a node group.
};

/// What goes wrong between the autoscaler's decision and a node that takes pods.
struct LaunchFaults {
  FlatMap<Symbol, Cause> pools;         ///< These launch nothing, and the autoscaler keeps trying.
  FlatMap<Symbol, Cause> claims;        ///< The nodes of these NodeClaims never become ready.
  std::map<std::string, Cause> groups;  ///< By the names of Auto Scaling groups. An empty one stands for all.

  [[nodiscard]] std::optional<Cause> of_group(const NodeGroup& group) const {
    const auto found = groups.contains("") ? groups.begin() : groups.find(group.scaling_group);
    return found != groups.end() ? std::optional(found->second) : std::nullopt;
  }
};

struct Displacement {
  PodId pod;
  NodeId node;
  PodId preemptor;  ///< Nothing for a drain.
};

struct RunLog {
  IdVector<PodId, PodRecord> pods;
  std::vector<Launch> launches;
  std::vector<Displacement> displacements;
  std::vector<PodId> placements;  ///< In order; a pod that is evicted comes again.
  Duration last_placed_at{};      ///< An estimate, from the usual delays.
  int rounds = 0;
  int packed_rounds = 0;   ///< The first so many were a packer's.
  bool cut_short = false;  ///< It stopped at a decision. One of Karpenter's stands as planned, with no pod bound by it.
  bool loops = false;      ///< The autoscaler would repeat the last of `launches` for ever.

  /// The pods that are left without a node, and then the cost. Lower is better.
  [[nodiscard]] std::pair<std::size_t, HourlyPrice> outcome() const {
    std::pair<std::size_t, HourlyPrice> total;
    for (const PodRecord& pod : pods)
      total.first += pod.phase == PodPhase::Waiting || pod.phase == PodPhase::Blocked ? 1 : 0;
    for (const Launch& launch : launches) total.second += launch.offer.price;
    return total;
  }
};

}  // namespace sim::detail
