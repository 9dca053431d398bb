#pragma once

#include "sim/analysis/backtest.hpp"
#include "sim/analysis/benchmark.hpp"
#include "sim/io/review.hpp"
#include "sim/io/write.hpp"

// A page for each result: one file, which needs no network. Those of a cluster draw every node and volume if
// `Options::keeps_scene` was set. The layout may change between releases.
namespace sim {

std::string to_html(const Plan& plan);
std::string to_html(const Consolidation& result);
std::string to_html(const CostReport& report);
std::string to_html(const Explanation& result);
std::string to_html(const Rehearsal& result);
std::string to_html(const Replay& result);
std::string to_html(const SeededReplays& result);
std::string to_html(const Backtest& result);
std::string to_html(const Comparison& result);
std::string to_html(const ReplayComparison& result);
std::string to_html(const Review& review);
std::string to_html(const Tuning& result);
std::string to_html(const Headroom& result);
std::string to_html(const PackingReport& report);

}  // namespace sim
