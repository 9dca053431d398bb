#pragma once

#include "sim/analysis/benchmark.hpp"
#include "sim/model/review.hpp"

#include "io/write/phrases.hpp"

// The text form and the page both open with these, so neither can say what the other does not.

namespace sim::detail {

struct Words {
  std::string headline;        ///< The answer with its hedges, in whole lines.
  std::optional<Table> table;  ///< The main figures.
  std::string note;            ///< How to read those, in whole lines.

  [[nodiscard]] std::string text() const { return headline + (table ? "\n" + table->render("  ") : "") + note; }
};

Words words_of(const Plan& plan);
Words words_of(const Consolidation& result);
Words words_of(const CostReport& report);
Words words_of(const Explanation& result);
Words words_of(const Rehearsal& result);
/// The table has a row for each figure: its title, its value and its range.
Words words_of(const Replay& result);
Words words_of(const SeededReplays& result);
Words words_of(const Backtest& result);
Words words_of(const Comparison& result);
Words words_of(const ReplayComparison& result);
Words words_of(const PackingReport& report);
Words words_of(const Review& review);
Words words_of(const Tuning& result);
Words words_of(const Headroom& result);

/// "Likely NoCapacity (inferred), 3 pods: 3 shop/web".
std::string heading_of(const SharedCause& cause);
/// What a fix changes, and what comes of that.
std::string outcome_of(const Fix& fix, Currency currency);
/// Empty if the plan has no advice.
std::string advice_text(const Plan& plan);
/// What a plan's prices and rounds leave open.
std::string plan_notes(const Plan& plan);

/// One of several things whose costs are compared.
struct Contender {
  std::string name;
  std::string cost_text;
  double cost = 0;
  double most = cost;  ///< With `least`, its range over the seeds.
  double least = cost;
};

/// Says which costs least and by how much, or which tie. There must be at least one.
std::string cheapest_text(std::vector<Contender> contenders);

}  // namespace sim::detail
