#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/time.hpp"
#include "sim/model/requirement.hpp"
#include "sim/model/resources.hpp"
#include "sim/model/taint.hpp"

namespace sim {

struct Node {
  Symbol name;
  std::string provider_id;
  Labels labels;
  std::vector<Taint> taints;
  Resources capacity;
  Resources allocatable;
  FlatMap<Symbol, std::int64_t> images;         ///< Sizes in bytes.
  FlatMap<Symbol, std::int64_t> attach_limits;  ///< By CSI driver, from the node's CSINode.
  bool cordoned = false;
  bool terminating = false;
  bool fargate = false;
  bool ready = true;
  bool do_not_disrupt = false;
  bool scale_down_disabled = false;
  Time created;
  Time ready_since;

  // A run sets these.
  Symbol group;
  bool presumed = false;  ///< It is not in the inputs, but its group's size calls for it.
  bool upcoming = false;  ///< And it has not joined yet.
};

}  // namespace sim
