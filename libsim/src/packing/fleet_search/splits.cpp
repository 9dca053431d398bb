// Forbidding one type changes little, since a catalog has many like it. So a split counts all the types from some cost
// upwards.

#include "packing/fleet_search/splits.hpp"

#include <cmath>

#include "packing/presolve/zones.hpp"

namespace sim::detail::solver {
namespace {

/// The bins, or the copies of one item, in the types of a scope from `first_type` on.
struct FractionalCount {
  double promise;
  const BitSet* scope;
  Index first_type;
  std::optional<Index> item;
  double count;
};

double distance_to_whole(double count) {
  const double distance = std::abs(count - std::round(count));
  return distance > 1e-4 ? distance : 0;
}

/// The first type that costs more than the geometric mean of two types, of which `low` is the earlier.
Index type_between(const Model& model, Index low, Index high) {
  const double middle =
      std::sqrt(static_cast<double>(model.types[low].cost) * static_cast<double>(model.types[high].cost));
  Index type = low + 1;
  while (type < high && static_cast<double>(model.types[type].cost) <= middle) ++type;
  return type;
}

/// `uses` are those in the scope, dearest first.
void count_bins(const Model& model, const BitSet& scope, const std::vector<Subproblem::Use>& uses,
                std::vector<FractionalCount>& found) {
  double bins = 0;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const Index type = uses[i].pattern->type;
    const Index next = i + 1 < uses.size() ? uses[i + 1].pattern->type : 0;
    bins += uses[i].bins;
    const auto cost = static_cast<double>(model.types[type].cost);
    if (cost == 0 || (next == type && i + 1 < uses.size()) || distance_to_whole(bins) == 0) continue;
    const double step = cost - static_cast<double>(model.types[next].cost);
    found.push_back(
        {distance_to_whole(bins) * (cost + step), &scope, next < type ? type_between(model, next, type) : 0, {}, bins});
  }
}

void count_copies(const Model& model, const Subproblem& subproblem, const BitSet& scope,
                  const std::vector<Subproblem::Use>& uses, std::vector<FractionalCount>& found) {
  constexpr double weight_of_a_copy = 0.15;  // a copy moves to another bin far more easily than a bin changes its type
  std::vector<double> copies(model.items.size());
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const Index type = uses[i].pattern->type;
    for (const auto& [item, count] : uses[i].pattern->portions)
      copies[item] += uses[i].bins * static_cast<double>(count);
    const bool is_last = i + 1 == uses.size();
    if (!is_last && uses[i + 1].pattern->type == type) continue;
    const Index first = is_last ? 0 : type_between(model, uses[i + 1].pattern->type, type);
    for (Index item = 0; item < model.item_count(); ++item) {
      if (const double distance = distance_to_whole(copies[item]); distance > 0)
        found.push_back(
            {distance * weight_of_a_copy * subproblem.item_prices[item], &scope, first, item, copies[item]});
    }
  }
}

Split split_at(const FractionalCount& fractional) {
  CountLimit below{fractional.scope->where([&](std::size_t type) { return type >= fractional.first_type; }),
                   fractional.item ? std::vector{*fractional.item} : std::vector<Index>{}, CountLimit::AtMost,
                   static_cast<Count>(fractional.count)};
  CountLimit above{below.types, below.items, CountLimit::AtLeast, below.count + 1};
  return {std::move(below), std::move(above)};
}

/// A zone that has some of the copies that must share one gets all of them, or none.
std::optional<Split> split_of_one_zone(const Model& model, const Subproblem& subproblem, Index quota) {
  const std::vector<Index> items = members_of(model, quota);
  std::optional<Split> split;
  double most = 1e-4;
  for (const packing::ZoneQuota::Zone& zone : model.quotas[quota].zones) {
    const CountLimit none{model.sets[zone.type_set], items, CountLimit::AtMost, 0};
    const CountLimit all{BitSet::full(model.types.size()) - none.types, items, CountLimit::AtMost, 0};
    const auto count = [&](const CountLimit& limit) {
      return sum_of(subproblem.basis, [&](const Subproblem::Use& use) {
        return use.bins * static_cast<double>(limit.count_in(*use.pattern));
      });
    };
    if (const double inside = count(none); inside > most && count(all) > 1e-4)
      std::tie(most, split) = std::pair(inside, Split{none, all});
  }
  return split;
}

}  // namespace

Splitter::Splitter(const Model& model) : model_(model), scopes_{BitSet::full(model.types.size())} {
  const auto add = [&](const BitSet& scope) {
    if (!contains(scopes_, scope)) scopes_.push_back(scope);
  };
  for (const Model::Item& item : model.items) add(model.sets[item.rules.set]);
  for (const Model::Quota& quota : model.quotas) {
    for (const packing::ZoneQuota::Zone& zone : quota.zones) add(model.sets[zone.type_set]);
  }
}

std::vector<Split> Splitter::splits_of(const Subproblem& subproblem, std::size_t most, Meter& meter) const {
  std::vector<Split> splits;
  for (Index quota = 0; quota < model_.quotas.size() && splits.size() < most; ++quota) {
    if (!model_.quotas[quota].one_zone) continue;
    if (auto split = split_of_one_zone(model_, subproblem, quota)) splits.push_back(std::move(*split));
  }
  std::vector<Subproblem::Use> uses = filtered(subproblem.basis, [](const auto& use) { return use.bins > 1e-6; });
  std::ranges::stable_sort(uses, std::greater{}, [](const Subproblem::Use& use) { return use.pattern->type; });
  std::vector<FractionalCount> found;
  for (const BitSet& scope : scopes_) {
    const auto inside = filtered(uses, [&](const Subproblem::Use& use) { return scope.contains(use.pattern->type); });
    count_bins(model_, scope, inside, found);
    count_copies(model_, subproblem, scope, inside, found);
  }
  meter.charge(50 * found.size() + 5 * scopes_.size() * uses.size() * model_.items.size());
  std::ranges::stable_sort(found, std::greater{}, &FractionalCount::promise);
  // Scopes that differ only in unused types give the same count, and the first of them is enough.
  for (std::size_t i = 0; i < found.size() && splits.size() < most; ++i) {
    if (i == 0 || found[i].promise != found[i - 1].promise) splits.push_back(split_at(found[i]));
  }
  return splits;
}

}  // namespace sim::detail::solver
