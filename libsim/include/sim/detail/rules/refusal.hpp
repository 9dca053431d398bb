#pragma once

#include <bit>
#include <cstdint>

namespace sim::detail {

/// Why a node cannot take a pod, in the order of kube-scheduler's filters.
enum class Rule : std::uint8_t {
  NotNamed,
  Cordoned,
  Taint,
  EnforcedAffinity,
  NodeAffinity,
  HostPort,
  Resources,
  ClaimInUse,
  AttachLimit,
  VolumeAffinity,
  NoVolumeToBind,
  VolumeZone,
  SpreadKeyMissing,
  Spread,
  PodAffinity,
  PodAntiAffinity,
  RepelledByPods,
  Plugin,
};

/// The rules that one filter found broken. Empty, and false, if it found none.
class Refusal {
 public:
  constexpr Refusal() = default;
  constexpr Refusal(Rule rule) : rules_(1U << static_cast<unsigned>(rule)) {}  // NOLINT(*-explicit-*): a set of one

  constexpr explicit operator bool() const { return rules_ != 0; }
  constexpr bool operator==(const Refusal&) const = default;
  constexpr void add(Refusal other) { rules_ |= other.rules_; }

  /// The broken rule that comes last in filter order. The refusal must not be empty.
  [[nodiscard]] constexpr Rule last() const { return static_cast<Rule>(std::bit_width(rules_) - 1); }

  template <class Visit>
  constexpr void for_each(Visit visit) const {
    for (std::uint32_t left = rules_; left != 0; left &= left - 1) visit(static_cast<Rule>(std::countr_zero(left)));
  }

  /// Whether preempting pods on the node could resolve the refusal.
  [[nodiscard]] constexpr bool eviction_may_help() const {
    switch (last()) {
      case Rule::HostPort:
      case Rule::Resources:
      case Rule::ClaimInUse:
      case Rule::AttachLimit:
      case Rule::Spread:
      case Rule::PodAntiAffinity:
      case Rule::RepelledByPods: return true;
      default: return false;
    }
  }

 private:
  std::uint32_t rules_ = 0;
};

}  // namespace sim::detail
