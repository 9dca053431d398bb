#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sim/detail/cloud/failure.hpp"
#include "sim/detail/cluster/ids.hpp"

// What the world knows of each pod and node, beyond what the controllers read in the `Cluster`.

namespace sim::detail {
namespace autoscaler {
struct GroupState;
}
namespace scheduler {
struct Rejection;
}

enum class PodPhase : std::uint8_t {
  Untouched,  ///< It stays as the snapshot has it, or is no concern of these controllers.
  Blocked,    ///< It cannot be created, scheduled or started, for `PodRecord::failure`.
  Pending,
  Bound,
  Running,      ///< Only the timed clock tells this from `Bound`.
  Terminating,  ///< Only the timed clock has grace periods.
  Gone
};

struct PodRecord {
  PodPhase phase = PodPhase::Untouched;
  bool refused = false;     ///< kube-scheduler has marked it unschedulable, so the autoscalers see it.
  bool is_charged = false;  ///< It counts against its ResourceQuotas.
  bool has_address = false;
  std::uint32_t serial = 0;  ///< How often its id has been recycled.
  /// Where it is bound. While it is Pending: its own node if a DaemonSet made it, else where an autoscaler expects it.
  NodeId node;
  std::shared_ptr<const scheduler::Rejection> first_rejection;
  std::optional<Failure> failure;

  /// Whether it counts as Pending in a result.
  [[nodiscard]] bool waits() const { return phase == PodPhase::Pending || phase == PodPhase::Blocked; }
};

struct NodeRecord {
  bool has_instance = false;                ///< False while a node group has only been asked for it.
  bool is_starting = false;                 ///< It has never been Ready.
  bool is_lost = false;                     ///< It has stopped answering.
  std::uint32_t serial = 0;                 ///< How often its id has been recycled.
  autoscaler::GroupState* group = nullptr;  ///< The node group that counts it.
  std::vector<PodId> daemon_pods;           ///< Bound or not.
};

/// A reference to a pod or a node that stays safe after its id has been recycled.
template <class Key>
struct Handle {
  Key id;
  std::uint32_t serial = 0;
};

}  // namespace sim::detail
