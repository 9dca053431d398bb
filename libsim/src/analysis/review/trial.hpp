#pragma once

#include "sim/model/review.hpp"

#include "analysis/fixes/safety.hpp"

namespace sim::detail::reviewing {

struct Unplaced {
  std::int64_t pods = 0;
  Cause cause;
};
using UnplacedByWorkload = std::map<std::string, Unplaced>;

/// What becomes of a cluster on one side of a change.
struct SideOutcome {
  Options options;  ///< With the autoscalers that run on this side, and without the scales that were applied.
  Replay replay;
  Bill bill;  ///< Of the settled cluster.
  UnplacedByWorkload pending;
  /// The pods that find no node when all the autoscalers' nodes are replaced, every CronJob runs, and every workload
  /// that is scaled to zero wakes up.
  UnplacedByWorkload irreplaceable;
  std::optional<fixes::Standing> standing;  ///< After that replacement.

  [[nodiscard]] const Snapshot& settled() const { return *replay.final_snapshot; }
};

/// Both sides, with one seed.
struct ReviewTrial {
  SideOutcome before;
  SideOutcome after;
  bool stops_karpenter = false;  ///< The change deletes its Deployment, or scales it to zero.

  /// Whether the change makes a node of the later replay outdated.
  [[nodiscard]] bool is_rolled(const Replay::Node& node) const {
    return !node.outdated_by.empty() && !outdated_before.contains(node.name);
  }
  /// Whether such a node stays, or one that would have been replaced without the change.
  [[nodiscard]] bool is_left(const Replay::Node& node) const {
    const auto known = outdated_before.find(node.name);
    return !node.outdated_by.empty() && !node.removed && (known == outdated_before.end() || known->second);
  }

  std::map<std::string, bool> outdated_before;  ///< By node, with whether it was replaced.
};

/// Takes out of a scenario all that would change the demand as time passes, so that only the change moves anything.
Scenario held_still(Scenario scenario);

ReviewTrial run_trial(const Change& change, const Catalog& catalog, const Options& options);

/// How many pods the loss of each zone, and of all spot capacity, leaves Pending on each side.
std::vector<Review::Exposure> find_exposures(const ReviewTrial& trial, const Catalog& catalog);

}  // namespace sim::detail::reviewing
