#pragma once

#include <functional>

#include "sim/model/catalog.hpp"
#include "sim/model/replay.hpp"

namespace sim {

struct ReplayOptions {
  bool timeline = true;  ///< Without it, `Replay::timeline` stays empty.
  bool final_snapshot = false;
  /// Called up to about a thousand times, with how far the clock is and how far it is to go.
  std::function<void(Duration at, Duration end)> progress;
  /// Called as often. Either of the two may throw, which ends the replay.
  std::function<void(const Replay::Tally&)> watch;
};

/// Runs a scenario on the clock, with scale-in on. Before it starts, it throws `InputError` if the scenario names a
/// workload, zone, pool, metric or figure that there is not.
Replay replay(Scenario scenario, const Catalog& catalog, const Options& options = {},
              const ReplayOptions& replay_options = {});

}  // namespace sim
