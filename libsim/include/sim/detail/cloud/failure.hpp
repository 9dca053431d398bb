#pragma once

#include "sim/base/id.hpp"
#include "sim/model/plan.hpp"

namespace sim::detail {

/// A place in the run's list of faults.
using FaultId = Id<struct FaultTag>;

/// Why a pod waits or a launch fails, and the fault that is to blame if there is one.
struct Failure {
  Cause cause;
  FaultId fault;
};

}  // namespace sim::detail
