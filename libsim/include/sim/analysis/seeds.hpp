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

  using Range = Replay::Range;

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

/// Like `replay`, with each figure's range over that run and up to nine more with other seeds. The more work the first
/// run is, the fewer others there are, so a large input has none.
Replay replay_with_range(const Scenario& scenario, const Catalog& catalog, const Options& options = {},
                         const ReplayOptions& replay_options = {});

namespace detail {
std::vector<SeededReplays::Range> ranges_over(const std::vector<SeededReplays::Run>& runs);
}

}  // namespace sim
