#include "sim/packing/bounds.hpp"

#include "packing/bounds/patterns.hpp"
#include "packing/fleet_search/fleet_search.hpp"
#include "packing/presolve/zones.hpp"
#include "packing/search/searches.hpp"

namespace sim::packing {

Bounds lower_bounds(const Problem& problem, const Budget& budget) {
  using namespace detail::solver;
  Meter meter(budget);
  validate(problem);
  Model model = compile(problem);
  const bool small = model.copies() <= copies_worth_searching;
  model = relax_quotas(std::move(model));
  const std::vector<Model> parts = split_into_components(drop_dominated_types(merge_like_items(std::move(model))));

  Bounds bounds;
  Meter for_patterns = meter.part(small ? 0.5 : 1);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Meter uncounted({.effort = 200});  // the first two bounds are nearly useless if cut short
    Proof best = pooled_proof(parts[i], uncounted);
    bounds.pooled += best.bound();
    const Proof per_type = per_type_valuation(parts[i], uncounted).proof;
    bounds.per_type += per_type.bound();
    best.keep_better(per_type);
    Meter for_clique = meter.allowance(5 * Meter::steps_per_effort, 0.25);
    best.keep_better(clique_bound(parts[i], for_clique));
    Meter share = for_patterns.part(1 / static_cast<double>(parts.size() - i));
    bounds.pattern += pattern_proof(parts[i], best, share).bound();
  }
  if (small) bounds.exhaustive = search_exhaustively(problem, {}, meter).lower_bound;
  return bounds;
}

Cost fleet_bound(const Problem& problem, Cost known_cost, const Budget& budget) {
  using namespace detail::solver;
  if (!suits_fleet_search(problem)) return 0;
  Meter meter(budget);
  validate(problem);
  return bound_by_fleets(problem, std::clamp<Cost>(known_cost, 0, max_amount / 2), meter);
}

}  // namespace sim::packing
