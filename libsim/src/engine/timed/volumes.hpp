#pragma once

#include "engine/timed/component.hpp"

namespace sim::detail::timed {

/// The claims that new pods bring, and the attaching and detaching of disks.
class Volumes : Component {
 public:
  using Component::Component;

  /// Gives a new pod, which has its name, the claims of its workload's templates, and creates those that do not exist.
  void provide(Pod& pod, const Workload& workload);
  /// Deletes the claims that existed only for a pod.
  void release(PodId id);

  /// A disk of the pod's that is still in use on another node.
  [[nodiscard]] std::optional<Cause> obstacle_to(PodId id) const;
  /// Returns the time at which its disks will be attached.
  Duration attach(PodId id);
  void detach(PodId id);

 private:
  struct Disk {
    NodeId node;  // the latest that it was attached to
    std::vector<PodId> users;
    Duration busy_until{};  // with attaching or detaching
  };

  std::map<ClaimId, Disk> disks_;
};

}  // namespace sim::detail::timed
