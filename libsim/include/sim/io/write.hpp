#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/backtest.hpp"
#include "sim/analysis/check.hpp"
#include "sim/analysis/compare.hpp"
#include "sim/analysis/headroom.hpp"
#include "sim/analysis/instance_types.hpp"
#include "sim/analysis/seeds.hpp"
#include "sim/model/consolidation.hpp"
#include "sim/model/explanation.hpp"
#include "sim/model/plan.hpp"
#include "sim/model/tuning.hpp"

namespace sim {

/// How long each part of a command took.
struct Timing {
  double read_seconds = 0;
  double solve_seconds = 0;
  double analysis_seconds = 0;
};

/// The JSON results, which docs/output.md describes. Without `timing`, the same input gives the same bytes.
std::string to_json(const Plan& plan, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const Consolidation& result, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const CostReport& report, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const Explanation& result, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const Rehearsal& result, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const Comparison& result, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const CheckReport& report, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const TypeListing& listing, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const Replay& result, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const SeededReplays& result, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const Tuning& result, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const Headroom& result, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const Backtest& result, const std::optional<Timing>& timing = std::nullopt);
std::string to_json(const ReplayComparison& result, const std::optional<Timing>& timing = std::nullopt);

/// The results as text for people, without the warnings. The layout may change between releases.
std::string to_text(const Plan& plan);
std::string to_text(const Consolidation& result);
std::string to_text(const CostReport& report);
std::string to_text(const Explanation& result);
std::string to_text(const Rehearsal& result);
std::string to_text(const Comparison& result);
std::string to_text(const CheckReport& report);
std::string to_text(const TypeListing& listing);
/// The timeline is cut to a screenful, unless the whole is asked for.
std::string to_text(const Replay& result, bool whole_timeline = false);
std::string to_text(const SeededReplays& result, bool whole_timeline = false);
std::string to_text(const Tuning& result);
std::string to_text(const Headroom& result);
std::string to_text(const Backtest& result);
std::string to_text(const ReplayComparison& result);

/// The rows of a report, with names that a spreadsheet keeps as text.
std::string to_csv(const CostReport& report);

/// Writes a snapshot as a file that every command reads. A failure leaves an earlier file as it was.
void save_snapshot(const Snapshot& snapshot, const std::filesystem::path& file);

/// A change to one object.
struct Patch {
  std::string kind;
  std::string ns;  ///< Empty for a kind without namespaces.
  std::string name;
  std::string merge_patch;  ///< As JSON.
  std::string command;  ///< A `kubectl patch` line, or for a `NodeGroup` one for the AWS CLI, quoted for a POSIX shell.
};

std::vector<Patch> patches_of(const Fix& fix);
std::vector<Patch> patches_of(const Settings& settings);
/// As a file for `--patch` has them.
std::string to_json(const Settings& settings);

/// The NodePools and classes that a comparison derived, as YAML.
std::string derived_manifests(const Comparison& result);

/// Text from an input with its control characters spelt out, so that it cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace sim
