#include "packing/fleet_search/fleet_search.hpp"

#include "packing/fleet_search/relaxation.hpp"
#include "packing/fleet_search/splits.hpp"
#include "packing/presolve/presolve.hpp"
#include "packing/presolve/zones.hpp"

namespace sim::detail::solver {
namespace {

/// Takes the subproblem with the lowest bound first, so that the bound on the whole rises all the time.
class FleetTree {
 public:
  /// Only packings that cost less than `cutoff` are looked for.
  FleetTree(const Model& model, Cost cutoff, Meter& meter)
      : model_(model),
        cutoff_(cutoff),
        meter_(meter),
        relaxation_(model, static_cast<double>(std::max<Cost>(cutoff, 1))),
        splitter_(model),
        nothing_bought_(model) {}

  /// Searches until the bound reaches `enough` or the cutoff, and returns the bound.
  Cost run(Cost enough) {
    constexpr std::size_t most_open = 50'000;  // about 100 MB
    keep(solved(whole_problem()));
    for (std::size_t turn = 0; !open_.empty() && open_.front().bound < std::min(enough, cutoff_); ++turn) {
      if (meter_.spent() || open_.size() > most_open) break;
      std::ranges::pop_heap(open_, comes_later);
      const Subproblem next = std::move(open_.back());
      open_.pop_back();
      expand(next, turn);
    }
    return std::min({cutoff_, unsplit_, open_.empty() ? cutoff_ : open_.front().bound});
  }

  [[nodiscard]] const std::optional<Fleet>& best() const { return best_; }

 private:
  static bool comes_later(const Subproblem& a, const Subproblem& b) {
    return a.bound != b.bound ? a.bound > b.bound : a.limits.size() < b.limits.size();
  }

  [[nodiscard]] Subproblem whole_problem() const {
    Subproblem whole{.types = BitSet::full(model_.types.size())};
    for (Index quota = 0; quota < model_.quotas.size(); ++quota) {
      const std::vector<Index> items = members_of(model_, quota);
      const Count copies = sum_of(items, [&](Index item) { return model_.items[item].count; });
      for (const auto& [set, least, most] : model_.quotas[quota].zones) {
        if (least > 0) add_limit(whole, {model_.sets[set], items, CountLimit::AtLeast, least});
        if (most < copies) add_limit(whole, {model_.sets[set], items, CountLimit::AtMost, most});
      }
    }
    return whole;
  }

  static void add_limit(Subproblem& subproblem, CountLimit limit) {
    if (limit.items.empty() && limit.sense == CountLimit::AtMost && limit.count == 0) subproblem.types -= limit.types;
    subproblem.limits.push_back(std::make_shared<const CountLimit>(std::move(limit)));
  }

  Subproblem solved(Subproblem subproblem) {
    relaxation_.solve(subproblem, nothing_bought_, cutoff_, meter_);
    return subproblem;
  }

  void keep(Subproblem subproblem) {
    if (subproblem.bound >= cutoff_) return;
    open_.push_back(std::move(subproblem));
    std::ranges::push_heap(open_, comes_later);
  }

  /// Strong branching: solves both sides of a few splits, and keeps the split that raises their bounds most.
  void expand(const Subproblem& parent, std::size_t turn) {
    constexpr std::size_t turns_between_dives = 8;
    const auto tried = static_cast<std::size_t>(std::max(2.0, 12 / std::sqrt(turn + 1)));  // early splits matter most
    const std::vector<Split> splits = splitter_.splits_of(parent, tried, meter_);
    if (turn % turns_between_dives == 0 || splits.empty()) dive(parent);
    if (parent.bound >= cutoff_) return;
    if (splits.empty()) unsplit_ = std::min(unsplit_, parent.bound);
    std::vector<Subproblem> best;
    double best_gain = 0;
    for (const Split& split : splits) {
      std::vector<Subproblem> sides;
      double gain = 1;
      for (const CountLimit& limit : split) {
        Subproblem side = parent;
        add_limit(side, limit);
        sides.push_back(solved(std::move(side)));
        gain *= std::max(std::min(sides.back().value, static_cast<double>(cutoff_)) - parent.value, 0.0) +
                1e-4 * (parent.value + 1);
      }
      const bool closes_a_side = std::max(sides[0].bound, sides[1].bound) >= cutoff_;
      if (gain > best_gain || closes_a_side) std::tie(best_gain, best) = std::pair(gain, std::move(sides));
      if (closes_a_side) break;
    }
    for (Subproblem& side : best) keep(std::move(side));
  }

  /// Buys the most used pattern and solves for the rest, until all is packed or it cannot beat the cutoff.
  void dive(Subproblem rest) {
    Fleet fleet(model_);
    ZoneCounts zones(model_);
    std::vector<Index> undecided = filtered(indexes(static_cast<Index>(model_.quotas.size())),
                                            [&](Index quota) { return model_.quotas[quota].one_zone; });
    while (rest.bound < cutoff_ && !meter_.spent()) {
      std::ranges::stable_sort(rest.basis, std::greater{},
                               [](const Subproblem::Use& use) { return std::min(use.bins, 1.0); });
      const auto buys = [&](const Subproblem::Use& use) { return use.bins > 1e-6 && buy(*use.pattern, fleet, zones); };
      const auto first = std::ranges::find_if(rest.basis, buys);
      if (first == rest.basis.end()) return;
      for (double bins = first->bins; bins > 2 && buys(*first);) --bins;
      if (fleet.unplaced == 0) break;
      std::erase_if(undecided, [&](Index quota) { return follow_into_zone(fleet.loads.back(), quota, rest); });
      relaxation_.solve(rest, fleet, cutoff_, meter_);
    }
    if (fleet.unplaced > 0 || fleet.supply.spent >= cutoff_) return;
    cutoff_ = fleet.supply.spent;
    best_ = std::move(fleet);
  }

  /// If a bin holds copies that must share a zone, closes the other zones to the rest of them and returns true.
  bool follow_into_zone(const Load& load, Index quota, Subproblem& rest) const {
    CountLimit elsewhere{BitSet::full(model_.types.size()), members_of(model_, quota), CountLimit::AtMost, 0};
    if (elsewhere.count_in(load) == 0) return false;
    for (const packing::ZoneQuota::Zone& zone : model_.quotas[quota].zones) {
      if (model_.sets[zone.type_set].contains(load.type)) elsewhere.types -= model_.sets[zone.type_set];
    }
    add_limit(rest, std::move(elsewhere));
    return true;
  }

  /// Buys a bin with as much of the pattern as is left and the quotas allow. Returns false if that is nothing.
  bool buy(const Load& pattern, Fleet& fleet, ZoneCounts& zones) const {
    if (!fleet.supply.affords(model_, pattern.type)) return false;
    Load load(model_, pattern.type);
    for (const auto& [item, wanted] : pattern.portions) {
      const Count count = zones.room_for(load.type, item, std::min(wanted, fleet.left[item]));
      if (count <= 0) continue;
      load.add(model_, item, count);
      zones.add(load.type, item, count);
    }
    if (!load.empty()) fleet.add(model_, load);
    return !load.empty();
  }

  const Model& model_;
  Cost cutoff_;
  Meter& meter_;
  Relaxation relaxation_;
  Splitter splitter_;
  Fleet nothing_bought_;
  std::vector<Subproblem> open_;        // a heap
  Cost unsplit_ = packing::max_amount;  // the lowest bound of a subproblem with whole counts that no dive could pack
  std::optional<Fleet> best_;
};

Model reduced_for_fleets(const packing::Problem& problem) {
  return drop_dominated_types(merge_like_items(compile(problem)));
}

/// The problem of the copies that some bins hold. A zone that those bins leave short is asked for no more.
packing::Problem placed_part(packing::Problem problem, const std::vector<packing::Bin>& bins) {
  for (packing::Item& item : problem.items) item.count = 0;
  for (const packing::Bin& bin : bins) {
    for (const std::size_t item : bin.items) ++problem.items[item].count;
  }
  for (packing::ZoneQuota& quota : problem.zone_quotas) {
    for (packing::ZoneQuota::Zone& zone : quota.zones) {
      const auto copies_in = [&](const packing::Bin& bin) -> Count {
        if (!contains(problem.type_sets[zone.type_set].types, bin.type)) return 0;
        return std::ranges::count_if(bin.items, [&](std::size_t item) { return contains(quota.items, item); });
      };
      zone.least = std::min(zone.least, sum_of(bins, copies_in));
    }
  }
  return problem;
}

}  // namespace

bool suits_fleet_search(const packing::Problem& problem) {
  constexpr std::size_t most_rows = 128;
  constexpr Count most_copies = 1000;
  std::size_t rows = problem.items.size() + problem.supplies.size();
  for (const packing::ZoneQuota& quota : problem.zone_quotas) rows += quota.zones.size();
  for (const packing::BinType& type : problem.types) rows += type.available ? 1 : 0;
  const auto has_another_price = [&](const packing::BinType& type) { return type.cost != problem.types.front().cost; };
  return rows <= most_rows && problem.copies() <= most_copies && std::ranges::any_of(problem.types, has_another_price);
}

Cost bound_by_fleets(const packing::Problem& problem, Cost known_cost, Meter& meter) {
  const Model model = reduced_for_fleets(problem);
  if (model.items.empty() || model.types.empty()) return 0;
  // Packings of the known cost stay in the search, so that a bound above it shows a rule that is too strict.
  return FleetTree(model, known_cost + 1, meter).run(known_cost);
}

packing::Solution search_fleets(const packing::Problem& problem, packing::Solution known, Meter& meter) {
  const Cost cost = sum_of(known.bins, [&](const packing::Bin& bin) { return problem.types[bin.type].cost; });
  if (cost <= known.lower_bound || meter.spent()) return known;
  const Model model = reduced_for_fleets(placed_part(problem, known.bins));
  FleetTree tree(model, cost, meter);
  const Cost bound = tree.run(cost);
  if (tree.best()) known.bins = to_bins(model, *tree.best());
  if (model.copies() == problem.copies()) known.lower_bound = std::max(known.lower_bound, bound);
  return known;
}

}  // namespace sim::detail::solver
