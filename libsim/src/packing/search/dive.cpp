#include <cmath>

#include "packing/bounds/patterns.hpp"
#include "packing/search/searches.hpp"

namespace sim::detail::solver {
namespace {

/// The program may cover an item more often than it has copies, so a pattern's last bin may be only partly filled.
bool buy_pattern(const Model& model, Fleet& fleet, const Load& pattern, Count bins, bool whole_only) {
  const Count whole = std::min(bins, fleet.repeats(model, pattern));
  fleet.add(model, pattern, whole);
  if (whole == bins || whole_only || !fleet.supply.affords(model, pattern.type)) return whole > 0;
  Load rest(model, pattern.type);
  for (const auto& [item, count] : pattern.portions) {
    if (fleet.left[item] > 0) rest.add(model, item, std::min(count, fleet.left[item]));
  }
  if (!rest.empty()) fleet.add(model, rest);
  return whole > 0 || !rest.empty();
}

/// Buys the whole bins of the fractional solution, then rounds up further patterns until it has bought `least`.
bool buy_most_used(const Model& model, Fleet& fleet, const std::vector<PatternProgram::Use>& uses, std::size_t least) {
  std::size_t bought = 0;
  for (const auto& [pattern, bins] : uses) {
    const auto whole = static_cast<Count>(bins + 1e-6);
    if (whole == 0 && bought >= least) break;
    if (buy_pattern(model, fleet, *pattern, std::max<Count>(whole, 1), bought > 0 && whole == 0)) ++bought;
  }
  return bought > 0;
}

}  // namespace

Fleet dive(const Model& model, const ItemValues& values, Fleet start, Meter& meter, std::vector<Load>* root_patterns) {
  PatternProgram program(model, values.valuation.proof);
  for (const Load& load : start.loads) program.add(load);
  Meter root = meter.part(0.6);
  while (program.improve(root) && !program.is_settled()) {
    start.lower_bound = std::max(start.lower_bound, program.proof().bound());
    if (start.is_optimal()) break;
  }
  start.lower_bound = std::max(start.lower_bound, program.proof().bound());
  if (start.is_optimal()) return start;
  if (root_patterns != nullptr && !root.spent() && program.solve(root))
    *root_patterns = map_to_vector(program.uses(), [](const PatternProgram::Use& use) { return *use.pattern; });

  Fleet fleet(model);
  Meter descent = meter.part(0.9);
  for (double last_level = 0; fleet.unplaced > 0;) {
    const double before = descent.left();
    const bool solved = program.solve(descent);
    const std::vector<PatternProgram::Use> uses = program.uses();
    const double bins = sum_of(uses, [](const auto& use) { return use.bins - std::floor(use.bins + 1e-6); });
    // Fix enough patterns per level to finish the dive within the budget.
    const double pace = solved && before > 0 ? bins * last_level / before * 0.7 : bins;
    if (!buy_most_used(model, fleet, uses, static_cast<std::size_t>(std::min(pace, bins)) + 1) || !solved) break;
    program.continue_from(fleet);
    program.solve(descent);
    for (int round = 0; round < 3 && program.improve(descent);) ++round;
    last_level = before - descent.left();
  }
  BinSelector selector(model, values);
  buy_greedily(model, fleet, selector, meter);
  start.keep_better(std::move(fleet));
  return start;
}

}  // namespace sim::detail::solver
