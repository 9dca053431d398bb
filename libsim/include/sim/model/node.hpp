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

  // Set by the simulation, not by the readers.
  Symbol group;
  bool presumed = false;  ///< Missing from the inputs, but implied by its node group's size.
  bool upcoming = false;  ///< A presumed node that has not joined yet.
};

}  // namespace sim
