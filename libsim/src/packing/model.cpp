#include "packing/model.hpp"

#include <map>

namespace sim::detail::solver {
namespace {

using packing::Problem;

class Compiler {
 public:
  explicit Compiler(const Problem& problem) : problem_(problem), rules_(problem.items.size()) {}

  Model run() && {
    if (problem_.types.empty()) return {};
    model_.dimensions = problem_.types.front().capacity.size();
    add_types();
    for (std::size_t i = 0; i < rules_.size(); ++i)
      rules_[i].set = static_cast<Index>(problem_.items[i].type_set.value_or(problem_.type_sets.size()));
    add_limits();
    add_conflicts();
    for (const packing::ZoneQuota& quota : problem_.zone_quotas) add_quota(quota);
    for (Index i = 0; i < rules_.size(); ++i) {
      const packing::Item& item = problem_.items[i];
      if (item.count > 0) model_.add({item.count, std::move(rules_[i]), {{i, item.count}}}, item.size);
    }
    return std::move(model_);
  }

 private:
  void add_types() {
    std::vector<std::size_t> order(problem_.types.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t type) { return problem_.types[type].cost; });
    std::vector<std::size_t> place(order.size());
    model_.supplies = map_to_vector(problem_.supplies, &packing::Supply::amount);
    for (const std::size_t source : order) {
      const packing::BinType& given = problem_.types[source];
      place[source] = model_.types.size();
      Model::Type& type =
          model_.types.emplace_back(Model::Type{.cost = given.cost, .uses = given.uses, .source = source});
      append(model_.capacities, given.capacity);
      std::erase_if(type.uses, [](const packing::SupplyUse& use) { return use.amount == 0; });
      if (given.available) {
        type.uses.push_back({model_.supplies.size(), 1});
        model_.supplies.push_back(*given.available);
      }
      for (const auto& [limit, count] : given.holds) type.holds.push_back({static_cast<Index>(limit), count});
    }
    for (const packing::TypeSet& given : problem_.type_sets) {
      BitSet& set = model_.sets.emplace_back(order.size());
      for (const std::size_t type : given.types) set.insert(place[type]);
    }
    model_.sets.push_back(BitSet::full(order.size()));
  }

  [[nodiscard]] Count copies_of(const std::vector<std::size_t>& items) const {
    return sum_of(items, [&](std::size_t item) { return problem_.items[item].count; });
  }

  void add_limits() {
    std::vector<Count> most_held(problem_.bin_limits.size());
    for (const Model::Type& type : model_.types) {
      for (const auto& [mark, count] : type.holds) most_held[mark] = std::max(most_held[mark], count);
    }
    for (Index mark = 0; mark < most_held.size(); ++mark) {
      const packing::BinLimit& limit = problem_.bin_limits[mark];
      if (copies_of(limit.items) + most_held[mark] > limit.most) bind(limit.items, mark, {mark, limit.most - 1});
    }
  }

  void add_conflicts() {
    auto mark = static_cast<Index>(problem_.bin_limits.size());
    for (const packing::Conflict& conflict : problem_.conflicts) {
      bind(conflict.items, mark, {mark + 1, 0});
      bind(conflict.others, mark + 1, {mark, 0});
      mark += 2;
    }
  }

  void bind(const std::vector<std::size_t>& items, Index mark, MarkCount tolerated) {
    for (const std::size_t item : items) {
      rules_[item].marks.push_back(mark);
      rules_[item].tolerates.push_back(tolerated);
    }
  }

  void add_quota(const packing::ZoneQuota& given) {
    const Count copies = copies_of(given.items);
    Model::Quota quota{given.zones, copies, given.one_zone};
    std::erase_if(quota.zones, [](const auto& zone) { return zone.most == 0; });
    for (const auto& zone : quota.zones) quota.spare -= zone.least;
    const bool binds = quota.one_zone || std::ranges::any_of(quota.zones, [&](const auto& zone) {
                         return zone.least > 0 || zone.most < copies;
                       });
    const std::vector<std::size_t> zones = map_to_vector(quota.zones, &packing::ZoneQuota::Zone::type_set);
    for (const std::size_t item : given.items) {
      rules_[item].set = within(rules_[item].set, zones);
      if (binds) rules_[item].quotas.push_back(static_cast<Index>(model_.quotas.size()));
    }
    if (binds) model_.quotas.push_back(std::move(quota));
  }

  /// The index of the intersection of `set` with the union of `zones`.
  Index within(Index set, const std::vector<std::size_t>& zones) {
    const auto [entry, added] = narrowed_.try_emplace({set, zones}, set);
    if (!added) return entry->second;
    BitSet inside(model_.types.size());
    for (const std::size_t zone : zones) inside |= model_.sets[zone];
    inside &= model_.sets[set];
    if (inside == model_.sets[set]) return set;
    model_.sets.push_back(std::move(inside));
    return entry->second = static_cast<Index>(model_.sets.size() - 1);
  }

  const Problem& problem_;
  Model model_;
  std::vector<Model::Rules> rules_;
  std::map<std::pair<Index, std::vector<std::size_t>>, Index> narrowed_;
};

}  // namespace

Model compile(const Problem& problem) { return Compiler(problem).run(); }

Model with_types(const Model& model, const std::vector<Index>& types) {
  Model part{.dimensions = model.dimensions, .supplies = model.supplies, .quotas = model.quotas};
  for (const Index type : types) {
    part.types.push_back(model.types[type]);
    append(part.capacities, model.capacity(type));
  }
  for (const BitSet& whole : model.sets)
    part.sets.push_back(BitSet::full(types.size()).where([&](std::size_t i) { return whole.contains(types[i]); }));
  return part;
}

}  // namespace sim::detail::solver
