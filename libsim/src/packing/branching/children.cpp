#include "packing/branching/children.hpp"

#include <cmath>
#include <map>

namespace sim::detail::solver {
namespace {

using ItemPair = std::pair<Index, Index>;

constexpr double whole_tolerance = 1e-5;

double fractionality(double value) { return std::abs(value - std::round(value)); }

std::vector<double> bins_by_type(const Node& node) {
  std::vector<double> bins(node.residual.model().types.size());
  for (const Node::Column& column : node.columns) bins[column.pattern->type] += column.bins;
  return bins;
}

/// One child has fewer than `count` bins of the type, and the other has at least that many.
std::vector<Node> split_range(Node node, Index type, Count count, bool fewer_last) {
  const BinRange range = node.residual.range(type);
  std::vector<Node> children{node};
  children.push_back(std::move(node));
  children[fewer_last ? 1 : 0].residual.narrow(type, {range.least, count - 1});
  children[fewer_last ? 0 : 1].residual.narrow(type, {count, range.most});
  return children;
}

/// The type whose fraction of a bin costs most.
std::optional<Index> fractional_type(const Node& node, const std::vector<double>& bins) {
  const Model& model = node.residual.model();
  std::optional<Index> chosen;
  double most = 0;
  for (Index type = 0; type < model.type_count() && model.type_count() > 1; ++type) {
    const double distance = fractionality(bins[type]);
    const double score = distance * static_cast<double>(model.types[type].cost + 1);
    if (distance > whole_tolerance && score > most) std::tie(most, chosen) = std::pair(score, type);
  }
  return chosen;
}

/// How often the solution puts two items in one bin, for each pair in a column with a fractional value.
std::map<ItemPair, double> shared_bins(const Node& node) {
  std::map<ItemPair, double> shared;
  for (const Node::Column& column : node.columns) {
    if (fractionality(column.bins) <= whole_tolerance) continue;
    const std::vector<Portion>& portions = column.pattern->portions;
    for (auto a = portions.begin(); a != portions.end(); ++a) {
      if (const Count pairs = a->count / 2; pairs > 0)
        shared[{a->item, a->item}] += column.bins * static_cast<double>(pairs);
      for (auto b = a + 1; b != portions.end(); ++b)
        shared[{a->item, b->item}] += column.bins * static_cast<double>(std::min(a->count, b->count));
    }
  }
  return shared;
}

/// Prefers large items, since deciding on those moves the bound most.
std::optional<ItemPair> fractional_pair(const Node& node, PairRule rule) {
  const Model& model = node.residual.model();
  std::vector<double> bulk(model.items.size());
  for (std::size_t d = 0; d < model.dimensions; ++d) {
    const double capacity = model.largest_capacity(d);
    for (Index item = 0; item < model.item_count(); ++item)
      bulk[item] += static_cast<double>(model.size(item)[d]) / capacity;
  }
  std::optional<ItemPair> chosen;
  std::pair<bool, double> best{false, -1};
  for (const auto& [pair, bins] : shared_bins(node)) {
    const auto [smaller, larger] = std::minmax(bulk[pair.first], bulk[pair.second]);
    const double size = rule == PairRule::LargestItem ? larger + 0.001 * std::min(bins, 1.0) : smaller;
    const std::pair score{fractionality(bins) > whole_tolerance, size};
    if (score > best) std::tie(best, chosen) = std::tie(score, pair);
  }
  return chosen;
}

/// The branching of Ryan and Foster, for items with counts: either some bin holds both items, or none does.
std::vector<Node> split_pair(Node node, Index a, Index b) {
  std::vector<Node> children{node};
  children.back().residual.separate(a, b);
  const Index joint = node.residual.join(a, b);
  for (std::size_t i = 0, known = node.columns.size(); i < known; ++i) {
    const Pattern& pattern = *node.columns[i].pattern;
    if (pattern.copies_of(a) < (a == b ? 2 : 1) || pattern.copies_of(b) == 0) continue;
    Pattern joined = pattern;
    joined.add(a, -1);
    joined.add(b, -1);
    joined.add(joint, 1);
    node.columns.push_back({std::make_shared<const Pattern>(std::move(joined))});
  }
  children.push_back(std::move(node));
  return children;
}

}  // namespace

std::optional<std::vector<Purchase>> whole_solution(const Node& node) {
  std::vector<Purchase> purchases;
  for (const Node::Column& column : node.columns) {
    if (fractionality(column.bins) > whole_tolerance) return std::nullopt;
    if (column.bins > 0.5) purchases.push_back({column.pattern, std::llround(column.bins)});
  }
  return purchases;
}

std::vector<Node> split(Node node, PairRule rule) {
  const std::vector<double> bins = bins_by_type(node);
  if (const std::optional<Index> type = fractional_type(node, bins)) {
    const double above = std::ceil(bins[*type]);
    const BinRange range = node.residual.range(*type);
    if (const auto count = static_cast<Count>(above); count > range.least && count <= range.most)
      return split_range(std::move(node), *type, count, above - bins[*type] > 0.5);
  }
  if (const std::optional<ItemPair> pair = fractional_pair(node, rule))
    return split_pair(std::move(node), pair->first, pair->second);
  // The solution is whole, but the margins keep the bound below its cost. Fixing the numbers of bins makes the cost
  // exact.
  for (Index type = 0; type < bins.size(); ++type) {
    const BinRange range = node.residual.range(type);
    if (const Count count = std::llround(bins[type]); count > range.least && count <= range.most)
      return split_range(std::move(node), type, count, false);
  }
  return {};
}

std::optional<Node> round_some(Node node, double share, double noise, Random& random) {
  std::vector<std::pair<double, std::size_t>> fractions;
  double fractional_bins = 0;
  Count bought = 0;
  for (std::size_t i = 0; i < node.columns.size(); ++i) {
    const Node::Column& column = node.columns[i];
    const double whole = std::floor(column.bins + whole_tolerance);
    if (whole > 0) bought += node.residual.buy({column.pattern, static_cast<Count>(whole)});
    if (column.bins - whole <= whole_tolerance) continue;
    fractions.emplace_back(column.bins - whole + noise * random.share(), i);
    fractional_bins += column.bins - whole;
  }
  std::ranges::sort(fractions, std::greater{});
  const Count wanted = std::max<Count>(static_cast<Count>(share * fractional_bins), 1);
  for (auto each = fractions.begin(); each != fractions.end() && bought < wanted; ++each)
    bought += node.residual.buy({node.columns[each->second].pattern, 1});
  if (bought == 0) return std::nullopt;
  return node;
}

}  // namespace sim::detail::solver
