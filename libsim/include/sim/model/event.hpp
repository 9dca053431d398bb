#pragma once

#include <string>

#include "sim/base/symbol.hpp"
#include "sim/base/time.hpp"

namespace sim {

/// An Event that may tell why pods have no node.
struct Event {
  Symbol kind;  ///< Of the object that it is about, like the next two.
  Symbol ns;
  std::string name;
  std::string reason;
  std::string message;
  Time at;  ///< When it was last seen.
};

/// An entry of `status.conditions` that is not true.
struct UnmetCondition {
  std::string type;
  std::string reason;
  std::string message;
  Time since;
};

}  // namespace sim
