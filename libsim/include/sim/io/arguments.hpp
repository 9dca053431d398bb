#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/model/karpenter.hpp"
#include "sim/model/node_group.hpp"
#include "sim/model/options.hpp"

// The small notations of the command line. Each function throws `InputError` for text that it cannot read.

namespace sim {

/// `[KIND/]NAMESPACE/NAME=N`, or `=3x` to multiply.
Scale parse_scale(std::string_view text);

/// `CAPACITY/ZONE[/TYPE]`.
OfferingPattern parse_offering_pattern(std::string_view text);

/// `CAPACITY[/TYPE]=PERCENT`.
Discount parse_discount(std::string_view text);

/// As Go writes one, and with days: `90s`, `1h30m`, `2d12h`. It is at most `longest_replay`.
Duration parse_replay_duration(std::string_view text);

/// As `kubectl -l` takes it, with `>` and `<` too: `arch=arm64,category in (c,m),cpu<9,!gpu-count`. A key without a
/// slash is short for the instance type label that ends in it.
Selector parse_type_selector(std::string_view text, Symbols& symbols);

namespace detail {
/// Reads an RFC 3339 time and drops any fraction of a second. A space may stand for the `T`.
std::optional<Time> parse_time(std::string_view text);
/// RFC 3339 in UTC, to the second: `2026-06-01T12:00:00Z`.
std::string time_text(Time time);
/// As Go writes a duration: `1h30m`.
std::string duration_text(Duration length);
/// Nullopt unless the whole text is a number.
std::optional<double> parse_double(std::string_view text);

/// The command line that gives Cluster Autoscaler these settings.
std::vector<std::string> autoscaler_arguments(const ClusterAutoscalerSettings& settings);

inline constexpr std::array<std::string_view, 7> karpenter_flags{
    "preference-policy", "min-values-policy",   "feature-gates",     "vm-memory-overhead-percent",
    "reserved-enis",     "batch-idle-duration", "batch-max-duration"};
}  // namespace detail

/// Applies one of Karpenter's flags, named without its dashes. Returns false for a flag that is not modelled.
bool set_karpenter_flag(KarpenterSettings& settings, std::string_view name, std::string_view value);

/// Like `set_karpenter_flag`, for one of Cluster Autoscaler's flags.
bool set_cluster_autoscaler_flag(ClusterAutoscalerSettings& settings, std::string_view name, std::string_view value);

}  // namespace sim
