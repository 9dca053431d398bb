#include "sim/base/nearest.hpp"
#include "sim/io/arguments.hpp"

#include "io/scenario/readers.hpp"

namespace sim::detail {
namespace {

constexpr std::chrono::hours one_day{24};

/// What is wrong with a duration for a replay. Empty if nothing is.
std::string span_problem(std::string_view text) {
  const std::optional<Duration> span = parse_span(text);
  if (!span && !text.empty() && text.find_first_not_of("0123456789.") == std::string_view::npos)
    return fmt::format("lacks a unit; write it like {0}s, {0}m or {0}h", text.substr(0, 20));
  if (!span) return "is not a duration; write it like 90s, 1h30m or 2d";
  return *span > longest_replay ? fmt::format("is above the limit of {}d", longest_replay / one_day) : "";
}

}  // namespace

void known_fields(const Field& mapping, std::string_view known) {
  const std::vector<std::string_view> names = split(known, " ");
  for (const auto& [key, member] : mapping.members()) {
    if (!contains(names, key)) member.absent().reject("is not a known field; " + name_nearest(key, names));
  }
}

std::vector<Field> one_or_many(const Field& field) {
  return field && !field.is_array() ? std::vector{field} : field.items();
}

std::optional<Duration> parse_span(std::string_view text) {
  constexpr std::size_t longest = 64;
  if (text.size() > longest) return std::nullopt;
  const std::size_t unit = text.find('d');
  if (unit == std::string_view::npos) return parse_duration(text);
  if (text.find_first_not_of("0123456789.") != unit) return std::nullopt;
  const auto as_hours = parse_duration(std::string(text.substr(0, unit)) + "h");
  const auto rest = unit + 1 == text.size() ? Duration{} : parse_duration(text.substr(unit + 1));
  return as_hours && rest ? std::optional(*as_hours * one_day.count() + *rest) : std::nullopt;
}

Duration read_span(const Field& field, std::string_view text) {
  if (const std::string problem = span_problem(text); !problem.empty()) field.reject(problem);
  return *parse_span(text);
}

Duration read_span(const Field& field) { return read_span(field, trim(field.required().text())); }

Duration read_period(const Field& field) {
  const Duration period = read_span(field);
  if (period < std::chrono::seconds(1)) field.reject("is too short; write at least 1s");
  return period;
}

Delay read_delay(const Field& field) {
  if (!field.is_object()) return {{read_span(field)}};
  known_fields(field, "min max median p95 oneOf");
  const bool uniform = field["min"] || field["max"];
  const bool skewed = field["median"] || field["p95"];
  if (std::ranges::count(std::array{uniform, skewed, static_cast<bool>(field["oneOf"])}, true) != 1)
    field.reject("should have one of {min, max}, {median, p95} and {oneOf}");
  if (const Field choices = field["oneOf"]) {
    if (choices.items().empty()) choices.reject("is empty; give at least one duration");
    return {map_to_vector(choices.items(), [](const Field& each) { return read_span(each); })};
  }
  const std::string_view low = uniform ? "min" : "median";
  const Field high = field[uniform ? "max" : "p95"];
  Delay delay{{read_span(field[low]), read_span(high)}, uniform ? Delay::Law::Uniform : Delay::Law::LogNormal};
  if (delay.values[1] < delay.values[0]) high.reject(fmt::format("is less than {}; swap the two", low));
  if (skewed && delay.values[0] == Duration{}) field[low].reject("should be above zero; or write {min, max}");
  return delay;
}

std::optional<double> parse_level(std::string_view text) {
  if (const auto number = parse_double(text))
    return *number >= 0 && *number <= static_cast<double>(max_quantity) ? number : std::nullopt;
  if (const auto billionths = parse_quantity(text, 9)) return static_cast<double>(*billionths) / 1e9;
  const auto whole = parse_quantity(text);
  return whole ? std::optional(static_cast<double>(*whole)) : std::nullopt;
}

double read_level(const Field& field) {
  const std::optional<double> level = parse_level(trim(field.required().text()));
  if (!level) field.reject("is not a number from 0 to 4Ei; write it like 8.5, 500m or 2Gi");
  return *level;
}

Scale read_workloads(const Field& field) {
  const std::string_view text = field.required().text();
  const auto parts = split(text, "/");
  if (parts.size() < 2 || parts.size() > 3 || contains(parts, "") || contains(text, '='))
    field.reject("does not name workloads; write [KIND/]NAMESPACE/NAME, as in shop/web or 'shop/*'");
  return parse_scale(fmt::format("{}=0", text));
}

OfferingPattern read_offerings(const Field& field) {
  const std::string_view text = field.required().text();
  try {
    return parse_offering_pattern(text);
  } catch (const InputError&) {
    field.reject(
        "does not name offerings; write CAPACITY/ZONE[/TYPE] with spot, on-demand, reserved or *, as in "
        "spot/us-east-1a or spot/*/c5.*");
  }
}

std::filesystem::path relative_to(const std::filesystem::path& folder, std::string_view path) {
  return folder.empty() && path == "-" ? "./-" : folder / path;  // only the command line can name standard input
}

std::filesystem::path read_path(const Field& field, const std::filesystem::path& folder) {
  std::filesystem::path path = relative_to(folder, field.required().text());
  if (std::error_code unreadable; field.text().empty() || !std::filesystem::exists(path, unreadable))
    field.reject(fmt::format("is not a file; paths are relative to the Scenario, so this is {}", path.string()));
  return path;
}

}  // namespace sim::detail

sim::Duration sim::parse_replay_duration(std::string_view text) {
  if (const std::string problem = detail::span_problem(text); !problem.empty())
    detail::refuse("--duration: \"{}\" {}", text, problem);
  return *detail::parse_span(text);
}
