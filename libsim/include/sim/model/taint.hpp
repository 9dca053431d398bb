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

constexpr std::string_view to_string(TaintEffect effect) {
  if (effect == TaintEffect::Any) return "";
  if (effect == TaintEffect::PreferNoSchedule) return "PreferNoSchedule";
  return effect == TaintEffect::NoExecute ? "NoExecute" : "NoSchedule";
}

namespace detail {
inline std::optional<TaintEffect> taint_effect_named(std::string_view name) {
  if (name == "NoSchedule" || name == "NO_SCHEDULE") return TaintEffect::NoSchedule;
  if (name == "NoExecute" || name == "NO_EXECUTE") return TaintEffect::NoExecute;
  if (name == "PreferNoSchedule" || name == "PREFER_NO_SCHEDULE") return TaintEffect::PreferNoSchedule;
  return std::nullopt;
}
}  // namespace detail

}  // namespace sim
