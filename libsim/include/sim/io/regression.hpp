#pragma once

#include "sim/analysis/regression.hpp"
#include "sim/base/error.hpp"

// The files of `provsim test` and `provsim diff`. Input that cannot be used throws `InputError`.
namespace sim {

/// Reads a command's JSON result, or a saved result. `name` is for messages.
Outcome parse_outcome(std::string text, const std::string& name = "the result");
Outcome read_outcome(const std::filesystem::path& file);

/// A saved result, which every later release reads.
std::string to_json(const Outcome& outcome);

/// The files that hold a Scenario, in and below these paths. A file that is named counts whatever it holds.
std::vector<std::filesystem::path> find_scenarios(const std::vector<std::filesystem::path>& paths);

/// `day.result.json` for `day.yaml`.
std::filesystem::path saved_result_of(const std::filesystem::path& scenario);

/// `FIGURE=AMOUNT`, or `=5%`.
Tolerance parse_tolerance(std::string_view text);

std::string to_json(const Difference& difference);
std::string to_text(const Difference& difference);
std::string to_markdown(const Difference& difference);

std::string to_json(const SuiteReport& report);
std::string to_text(const SuiteReport& report);
std::string to_markdown(const SuiteReport& report);
std::string to_junit(const SuiteReport& report);

/// A scenario's line of a report, with what failed or moved.
std::string to_text(const ScenarioVerdict& verdict);

}  // namespace sim
