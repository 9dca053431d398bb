#include "sim/model/replay.hpp"

#include "io/scenario/header.hpp"
#include "io/scenario/notation.hpp"

namespace sim::detail {
namespace {

Expectation read_bounds(const Field& field, std::string_view figure, std::string_view key) {
  const bool exact = !field.required().is_object();
  if (!exact) known_fields(field, "min max");
  Expectation expected{std::string(figure), std::string(key), (exact ? field : field["min"]).number(),
                       (exact ? field : field["max"]).number(), field.place()};
  if (!expected.min && !expected.max) field.reject("has no bound; give min, max or both");
  if (expected.min && expected.max && *expected.max < *expected.min)
    field["max"].reject("is less than min; swap the two");
  return expected;
}

}  // namespace

std::vector<Expectation> read_expectations(const Field& expect, bool of_replay) {
  if (of_replay) known_fields(expect, fmt::format("{} {}", replay_figures, replay_mappings));
  const std::string_view mappings =
      of_replay ? replay_mappings : "launchedByType pendingByReason keptByReason extraHourlyCost";
  std::vector<Expectation> expectations;
  for (const auto& [figure, field] : expect.members()) {
    if (!contains(split(mappings, " "), figure)) {
      expectations.push_back(read_bounds(field, figure, {}));
      continue;
    }
    if (!field.is_object() || field["min"] || field["max"] || field.members().empty())
      field.reject("should have bounds under each of its keys, as in launchedByType: {t3.medium: {min: 1}}");
    for (const auto& [key, bounds] : field.members()) expectations.push_back(read_bounds(bounds, figure, key));
  }
  return expectations;
}

}  // namespace sim::detail
