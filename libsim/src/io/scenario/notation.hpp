#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/model/scenario.hpp"

#include "io/field.hpp"

// The small notations that recur in a Scenario. An absent field is refused.

namespace sim::detail {

/// Refuses a member that is not among the space-separated `known`, and names the nearest that is.
void known_fields(const Field& mapping, std::string_view known);

/// The items of a list, or a single value as a list of one.
std::vector<Field> one_or_many(const Field& field);

/// Parses a Go duration that may also have days: `2d12h`.
std::optional<Duration> parse_span(std::string_view text);
/// Like `parse_span`, but rejects more than `longest_replay`. `text` is the field's value or its key.
Duration read_span(const Field& field, std::string_view text);
Duration read_span(const Field& field);
/// Like `read_span`, but rejects less than a second.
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
