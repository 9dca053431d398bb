#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/model/scenario.hpp"

#include "io/field.hpp"

// The small notations that recur in a Scenario. A field that is lacking is refused.

namespace sim::detail {

/// Refuses a member that is not among the space-separated `known`, and names the nearest that is.
void known_fields(const Field& mapping, std::string_view known);

/// The items of a list, or a single value as a list of one.
std::vector<Field> one_or_many(const Field& field);

/// As Go writes a duration, and with days. It has no limit but that it fits.
std::optional<Duration> parse_span(std::string_view text);
/// The same up to `longest_replay`. `text` is the field's value or its key.
Duration read_span(const Field& field, std::string_view text);
Duration read_span(const Field& field);
/// At least a second.
Duration read_period(const Field& field);
Delay read_delay(const Field& field);

/// A number or a Kubernetes quantity that is not negative.
std::optional<double> parse_level(std::string_view text);
double read_level(const Field& field);

/// `[KIND/]NAMESPACE/NAME`.
Scale read_workloads(const Field& field);
OfferingPattern read_offerings(const Field& field);

std::filesystem::path relative_to(const std::filesystem::path& folder, std::string_view path);
/// A file or folder that must exist.
std::filesystem::path read_path(const Field& field, const std::filesystem::path& folder);

}  // namespace sim::detail
