#pragma once

#include <set>

#include "engine/timed/pods.hpp"

namespace sim::detail::timed {

/// The claims that new pods bring, and the attaching and detaching of disks.
class Volumes {
 public:
  explicit Volumes(TimedRun& world) : world_(world) {}

  /// Gives a new pod, which has its name, the claims of its workload's templates, and creates those that do not exist.
  void provide(Pod& pod, const Workload& workload);
  /// Deletes the claims that existed only for a pod.
  void release(PodId id);

  /// For a pod that runs in the snapshot.
  void adopt(PodId id) { attach(id); }
  /// A disk of the pod's that is still in use on another node.
  [[nodiscard]] std::optional<Cause> obstacle_to(PodId id) const;
  /// Returns when its disks will be there.
  Duration attach(PodId id);
  void detach(PodId id);

 private:
  struct Disk {
    Symbol node;  // the latest that it was attached to
    std::vector<PodId> users;
    Duration busy_until{};  // with attaching or detaching
  };

  void create(const Claim& pattern, Pod& pod, const std::string& name);

  TimedRun& world_;
  std::map<ClaimId, Disk> disks_;
  std::map<ClaimId, Claim> made_;
  std::size_t turn_ = 0;
};

}  // namespace sim::detail::timed
