#pragma once

#include <cstdint>
#include <string>
#include <vector>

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
};

}  // namespace sim
