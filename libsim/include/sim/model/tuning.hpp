#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "sim/model/replay.hpp"

namespace sim {
namespace detail {
struct Edits;
}

/// A change to a cluster's settings.
struct Settings {
  std::string description;
  std::vector<std::string> notes;              ///< What the figures do not show.
  std::shared_ptr<const detail::Edits> edits;  ///< `patches_of` writes them out. Null for today's settings.
};

/// The figures that a search trades against each other. Less is better.
inline constexpr std::array<std::string_view, 3> tuned_figures{"cost", "evictions", "pendingPodSeconds"};

/// The best settings that a search has found for a scenario.
struct Tuning {
  struct Option {
    Settings settings;
    std::vector<Replay::Figure> summary;  ///< With the seed that all candidates share.
    std::vector<Replay::Range> ranges;  ///< Over that run and the fresh seeds. Empty if the search ended before those.
    /// Those of `tuned_figures` in which it differs from today's settings by more than chance.
    std::vector<std::string> better;
    std::vector<std::string> worse;

    [[nodiscard]] double figure(std::string_view wanted) const { return Replay::figure_in(summary, wanted); }
  };

  /// What became of the candidates.
  struct Counts {
    std::size_t tried = 0;
    std::size_t dropped_early = 0;  ///< They fell far behind, and were not replayed to the end.
    std::size_t unsafe = 0;
    std::size_t out_of_bounds = 0;
    std::size_t not_confirmed = 0;  ///< With fresh seeds they were no better than today's settings.
  };

  std::string name;
  Duration duration{};
  Option baseline;
  bool baseline_is_in_bounds = true;
  std::vector<Option> options;          ///< The cheapest first. None is beaten in all of `tuned_figures` by another.
  std::vector<std::string> searched;    ///< The names of the settings.
  std::vector<std::string> unfinished;  ///< Those with a value that the search ended before trying.
  Counts counts;

  PriceSource price_source;
  std::vector<std::string> warnings;
  std::vector<Omission> not_checked;
  Scope simulated;
  Plan::Timing timing;
};

}  // namespace sim
