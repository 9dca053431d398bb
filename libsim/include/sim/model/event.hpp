#pragma once

#include <string>

#include "sim/base/symbol.hpp"
#include "sim/base/time.hpp"

namespace sim {

/// A Kubernetes Event that may explain why pods are Pending.
struct Event {
  Symbol kind;  ///< `kind`, `ns` and `name` identify the `involvedObject`.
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
