#pragma once

#include <string>

namespace sim {

/// Something in the inputs that may make pods, and that a result does not cover.
struct Omission {
  std::string object;  ///< Such as `Rollout shop/web`, or the name of a file.
  std::string reason;

  auto operator<=>(const Omission&) const = default;
};

}  // namespace sim
