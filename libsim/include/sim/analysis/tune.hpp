#pragma once

#include <functional>

#include "sim/model/catalog.hpp"
#include "sim/model/options.hpp"
#include "sim/model/tuning.hpp"

namespace sim {

/// One replay of a search.
struct TuningRun {
  Settings settings;
  std::optional<std::uint64_t> seed;
};

/// Replays runs elsewhere, for `duration` each, and returns their summaries in order.
using ReplayRunner =
    std::function<std::vector<std::vector<Replay::Figure>>(const std::vector<TuningRun>& runs, Duration duration)>;

struct TuneOptions {
  bool allows_spot = false;
  bool allows_architecture = false;
  bool allows_workloads = false;    ///< The targets of HorizontalPodAutoscalers.
  std::vector<std::string> keep;    ///< The names of settings that are not searched.
  std::vector<Expectation> bounds;  ///< An option must also meet those expectations of the scenario that today's meet.
  ReplayRunner runner;              ///< By default the runs are made here, where poor ones can be ended early.
  /// Called after each batch of runs, with how many candidates were tried and the lowest cost as a share of today's.
  std::function<void(std::size_t tried, double cost_share)> progress;
};

inline constexpr std::string_view tunable_settings =
    "categories largest smallest generation consolidationPolicy consolidateAfter budget weight spareRoom capacityType "
    "architecture utilizationTarget expander scale-down-utilization-threshold scale-down-unneeded-time "
    "scale-down-delay-after-add";

/// Searches for settings with a lower cost, fewer evictions or less waiting. `scenario_with` reads the scenario with
/// the patches of some settings, one call at a time. Of `given.budget`, `effort` is the number of candidates. It
/// throws like `replay`.
Tuning tune(const std::function<Scenario(const Settings&)>& scenario_with, const Catalog& catalog,
            const Options& given = {}, const TuneOptions& tune_options = {});

}  // namespace sim
