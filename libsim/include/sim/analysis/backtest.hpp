#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/analysis/replay.hpp"

namespace sim {

/// What a cluster was seen to do, beside what a replay of its workload changes does.
struct Backtest {
  struct Figure {
    std::string name;                ///< As in a replay's summary.
    std::optional<double> observed;  ///< Nullopt if the recording has no observations.
  };

  /// The earliest launch or removal of a node that only one side has.
  struct Difference {
    Duration at{};
    std::string message;
  };

  std::vector<Figure> figures;
  std::vector<std::pair<std::string, Delay>> delays;  ///< As learnt, by their names in a Scenario.
  std::optional<Difference> first_difference;
  Replay replay;  ///< With those delays and its ranges, and without its timeline.
  std::vector<std::string> warnings;
  std::vector<std::int64_t>
      observed_nodes;  ///< The most at once, beside each sample of the replay. Empty if none are observed.
};

/// Replays a recording from `record --watch` with the delays that it shows. It throws like `replay`.
Backtest backtest(Scenario recording, const Catalog& catalog, const Options& options = {});

}  // namespace sim
