#pragma once

#include <memory>
#include <vector>

#include "control/optimizer/translation.hpp"
#include "engine/run_view.hpp"

namespace sim::detail {

/// What the pods that a finished run placed could have cost, had the same pools been free to pack them in any way.
class Yardstick {
 public:
  explicit Yardstick(const RunView& view);

  /// No new nodes that hold those pods cost less. It leaves out spread, affinity and the account's ceilings, which can
  /// only raise the cost.
  [[nodiscard]] HourlyPrice lower_bound() const;

  struct Purchase {
    const NodePool* pool;
    const InstanceType* type;
    HourlyPrice price;
  };
  /// A good fleet under the same lax rules, found in a moment.
  [[nodiscard]] std::vector<Purchase> thrifty_groups() const;

 private:
  std::unique_ptr<optimizer::Translation> translation_;
};

}  // namespace sim::detail
