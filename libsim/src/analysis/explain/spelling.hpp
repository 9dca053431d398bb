#pragma once

#include "analysis/explain/run.hpp"

namespace sim::detail {

/// A label that a pod asks for, as it is probably meant.
struct Correction {
  Symbol key;
  Symbol typed_value;  ///< Empty if the key is what is wrong.
  Symbol meant;
};

/// For a pod's selector whose key, or a value of which, no node or pool has, though one nearly does.
std::optional<Correction> find_correction(Run& run, const Clause& selector);

}  // namespace sim::detail
