#pragma once

#include <string>
#include <vector>

#include "sim/base/money.hpp"

namespace sim::detail {

/// A cluster as the HTML report draws it. It owns its strings.
struct Scene {
  /// The pods of one workload on one node.
  struct Load {
    std::size_t workload = 0;
    std::int64_t pods = 0;
    std::int64_t cpu = 0;
    std::int64_t memory = 0;
    std::vector<std::string> names;  ///< Empty in a large cluster.
  };

  struct Box {
    std::string name;
    std::string pool;
    std::string instance_type;
    std::string zone;
    std::string capacity_type;
    HourlyPrice price;
    bool is_new = false;
    std::int64_t cpu = 0;  ///< `cpu` and `memory` are allocatable amounts.
    std::int64_t memory = 0;
    std::vector<Load> loads;
  };

  /// A claim whose volume is tied to one zone.
  struct Disk {
    std::string claim;
    std::string zone;
    std::size_t workload = 0;
    bool is_stranded = false;  ///< Its pod has no node.
  };

  std::vector<std::string> workloads{"DaemonSets"};  ///< The first entry stands for all DaemonSets.
  std::vector<Box> nodes;
  std::vector<Disk> disks;
};

}  // namespace sim::detail
