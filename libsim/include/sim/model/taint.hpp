#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "sim/base/symbol.hpp"

namespace sim {

/// `Any` is for tolerations that name no effect.
enum class TaintEffect : std::uint8_t { Any, NoSchedule, PreferNoSchedule, NoExecute };

struct Taint {
  Symbol key;
  Symbol value;
  TaintEffect effect = TaintEffect::NoSchedule;

  auto operator<=>(const Taint&) const = default;
};

struct Toleration {
  Symbol key;  ///< Empty for every key.
  Symbol value;
  bool any_value = false;  ///< The operator `Exists`.
  TaintEffect effect = TaintEffect::Any;
  std::optional<std::int64_t> seconds;

  auto operator<=>(const Toleration&) const = default;
};

}  // namespace sim
