#pragma once

#include <string>
#include <vector>

#include "sim/base/time.hpp"
#include "sim/model/requirement.hpp"

namespace sim {

/// What `record --watch` saw a cluster do. A time is the epoch if it is not known. `seen`, `stopped` and `removed` are
/// the times of looks, and the others come from the objects themselves.
struct Observations {
  /// Every instance that was paid for.
  struct Node {
    std::string name;
    Labels labels;  ///< Only those that its price depends on.
    Time seen;
    Time requested;
    Time launched;
    Time registered;
    Time ready;
    Time removed;
  };

  /// Every pod that waited, started or stopped, except those of DaemonSets.
  struct Pod {
    Time seen;
    Time created;
    Time scheduled;
    Time ready;
    Time stopped;  ///< The first look at which it was being deleted, or was gone.
    Time removed;
    bool ran_before = false;  ///< It had a node at the first look.
    bool has_volumes = false;
    bool evicted = false;
  };

  Duration interval{};
  std::vector<Node> nodes;
  std::vector<Pod> pods;
};

}  // namespace sim
