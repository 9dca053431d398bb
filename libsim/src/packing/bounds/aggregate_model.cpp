#include "packing/bounds/aggregate_model.hpp"

#include <array>
#include <map>
#include <tuple>

namespace sim::detail::solver {
namespace {

constexpr std::size_t most_limit_dimensions = 4;
constexpr std::size_t most_free_kinds = 12;
constexpr std::size_t most_lots = 160;

/// The bin limits that require the most bins, each with how many copies a bin may hold.
std::vector<MarkCount> tightest_limits(const Model& model) {
  std::map<MarkCount, double> bins_needed;
  for (const Model::Item& item : model.items) {
    for (const auto& [mark, tolerated] : item.rules.tolerates) {
      if (contains(item.rules.marks, mark))
        bins_needed[{mark, tolerated + 1}] += static_cast<double>(item.count) / static_cast<double>(tolerated + 1);
    }
  }
  std::vector<MarkCount> limits = map_to_vector(bins_needed, [](const auto& each) { return each.first; });
  std::ranges::stable_sort(limits, std::greater{}, [&](const MarkCount& limit) { return bins_needed[limit]; });
  limits.resize(std::min(limits.size(), most_limit_dimensions));
  return limits;
}

void measure(const Model& model, AggregateModel& aggregate) {
  using Amounts = Eigen::Map<const Eigen::Matrix<Amount, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
  const auto own = static_cast<Eigen::Index>(model.dimensions);
  const std::vector<MarkCount> limits = tightest_limits(model);
  aggregate.sizes.setZero(model.item_count(), own + std::ssize(limits));
  aggregate.capacities.setOnes(model.type_count(), aggregate.sizes.cols());
  const Eigen::MatrixXd capacities = Amounts(model.capacities.data(), model.type_count(), own).cast<double>();
  const Eigen::VectorXd scale = capacities.colwise().maxCoeff().cwiseMax(1).cwiseInverse();
  aggregate.capacities.leftCols(own) = capacities * scale.asDiagonal();
  aggregate.sizes.leftCols(own) =
      Amounts(model.sizes.data(), model.item_count(), own).cast<double>() * scale.asDiagonal();
  for (Index item = 0; item < model.item_count(); ++item) {
    const Model::Rules& rules = model.items[item].rules;
    for (Eigen::Index i = 0; i < std::ssize(limits); ++i) {
      const auto [mark, most] = limits[i];
      if (contains(rules.marks, mark) && contains(rules.tolerates, MarkCount{mark, most - 1}))
        aggregate.sizes(item, own + i) = 1 / static_cast<double>(most);
    }
  }
}

/// Pools the free bins that take similar numbers of items, which weakens the bound least.
void pool_free_bins(const Model& model, std::vector<Index> free, AggregateModel& aggregate) {
  std::vector<Index> takers(model.types.size());
  for (const Index type : free) {
    for (Index item = 0; item < model.item_count(); ++item) takers[type] += model.takes(type, item) ? 1 : 0;
  }
  std::erase_if(free, [&](Index type) { return takers[type] == 0; });
  std::ranges::stable_sort(free, {}, [&](Index type) { return takers[type]; });
  const Count copies = model.copies();
  const std::size_t each = free.size() / most_free_kinds + 1;
  for (std::size_t i = 0; i < free.size(); ++i) {
    if (i % each == 0)
      aggregate.kinds.push_back({.capacity = Eigen::VectorXd::Zero(aggregate.sizes.cols()), .most = 1, .pooled = true});
    aggregate.kinds.back().types.push_back(free[i]);
    aggregate.kinds.back().capacity +=
        aggregate.capacities.row(free[i]) * static_cast<double>(model.affordable(free[i], model.supplies, copies));
  }
}

void find_kinds(const Model& model, AggregateModel& aggregate) {
  const auto free_types = static_cast<std::size_t>(std::ranges::count(model.types, 0, &Model::Type::cost));
  const Count copies = model.copies();
  std::vector<Index> free;
  std::map<std::tuple<Cost, std::vector<Amount>>, std::size_t> kind_of;
  for (Index type = 0; type < model.type_count(); ++type) {
    if (model.types[type].cost == 0 && free_types > most_free_kinds) {
      free.push_back(type);
      continue;
    }
    std::vector<Amount> traits(model.capacity(type).begin(), model.capacity(type).end());
    for (const auto& [supply, amount] : model.types[type].uses)
      append(traits, std::array{static_cast<Amount>(supply), amount});
    const auto [entry, added] =
        kind_of.try_emplace({model.types[type].cost, std::move(traits)}, aggregate.kinds.size());
    if (added) {
      aggregate.kinds.push_back({.capacity = aggregate.capacities.row(type),
                                 .most = static_cast<double>(model.affordable(type, model.supplies, copies))});
    }
    aggregate.kinds[entry->second].types.push_back(type);
  }
  pool_free_bins(model, std::move(free), aggregate);
}

void find_item_classes(const Model& model, AggregateModel& aggregate) {
  std::map<BitSet, std::vector<Index>> by_kinds;
  const BitSet all_kinds = BitSet::full(aggregate.kinds.size());
  for (Index item = 0; item < model.item_count(); ++item) {
    const BitSet kinds = all_kinds.where([&](std::size_t k) {
      return std::ranges::any_of(aggregate.kinds[k].types, [&](Index type) { return model.takes(type, item); });
    });
    if (!kinds.empty()) by_kinds[kinds].push_back(item);
  }
  for (auto& [served_by, items] : by_kinds) aggregate.item_classes.push_back({served_by, std::move(items)});
}

/// Only an item's proportions matter to a fractional packing. They are rounded to `steps`.
void find_lots(const Model& model, double steps, AggregateModel& aggregate) {
  const Eigen::VectorXd mean = aggregate.sizes.colwise().mean().cwiseMax(1e-30);
  aggregate.lots.clear();
  for (std::size_t c = 0; c < aggregate.item_classes.size(); ++c) {
    std::map<std::vector<int>, std::size_t> lot_of;
    for (const Index item : aggregate.item_classes[c].items) {
      const Eigen::VectorXd size = aggregate.sizes.row(item);
      const Eigen::VectorXd relative = size.cwiseQuotient(mean);
      const Eigen::VectorXi rounded = (relative * (steps / std::max(relative.sum(), 1e-30))).cast<int>();
      const auto [entry, added] = lot_of.try_emplace({rounded.begin(), rounded.end()}, aggregate.lots.size());
      if (added) aggregate.lots.push_back({c, Eigen::VectorXd::Zero(size.size())});
      const auto count = static_cast<double>(model.items[item].count);
      aggregate.lots[entry->second].size += size * count;
      aggregate.lots[entry->second].count += count;
    }
  }
  for (AggregateModel::Lot& lot : aggregate.lots) lot.size /= lot.count;
}

}  // namespace

AggregateModel::AggregateModel(const Model& model) {
  measure(model, *this);
  find_kinds(model, *this);
  find_item_classes(model, *this);
  // With one kind there is nothing to choose between.
  for (int steps = kinds.size() > 1 ? 1024 : 0;; steps /= 4) {
    find_lots(model, steps, *this);
    if (lots.size() <= most_lots || steps == 0) break;
  }
}

}  // namespace sim::detail::solver
