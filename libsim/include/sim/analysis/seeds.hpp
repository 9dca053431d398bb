#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/analysis/replay.hpp"

namespace sim {

inline constexpr std::size_t most_seeds = 10'000;

/// One scenario, replayed with several seeds.
struct SeededReplays {
  struct Run {
    std::uint64_t seed = 0;
    std::vector<Replay::Figure> summary;
    std::vector<Replay::Check> checks;
  };

  /// The spread of one figure over the runs. A run whose mapping lacks the key counts as zero.
  struct Range {
    std::string name;
    std::string key;
    double min = 0;
    double median = 0;
    double max = 0;
  };

  Replay first;
  std::vector<Run> runs;
  std::vector<Range> ranges;
  /// A check is met if every run meets it. Its value is from the first run that fails it, or else from the first run.
  std::vector<Replay::Check> checks;
  std::vector<std::string> warnings;  ///< Of all runs.
  Plan::Timing timing;

  /// Zeros for a key that no run has.
  [[nodiscard]] Range range(std::string_view name, std::string_view key = {}) const {
    for (const Range& each : ranges) {
      if (each.name == name && each.key == key) return each;
    }
    return {};
  }
};

/// Replays with `count` seeds, from `options.seed` or 1 upward, on the threads of `options.budget`. The result does not
/// depend on those. Only the first run has the timeline and snapshot of `replay_options`. It throws like `replay`.
SeededReplays replay_seeds(const Scenario& scenario, const Catalog& catalog, std::size_t count,
                           const Options& options = {}, const ReplayOptions& replay_options = {});

}  // namespace sim
