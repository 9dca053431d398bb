#include "packing/branching/residual_model.hpp"

namespace sim::detail::solver {

Count Pattern::copies_of(Index item) const {
  const auto found = std::ranges::find(portions, item, &Portion::item);
  return found != portions.end() ? found->count : 0;
}

void Pattern::add(Index item, Count count) {
  auto place = std::ranges::lower_bound(portions, item, {}, &Portion::item);
  if (place == portions.end() || place->item != item) place = portions.insert(place, {item, 0});
  place->count += count;
  if (place->count == 0) portions.erase(place);
}

ResidualModel::ResidualModel(Model model) : model_(std::move(model)), ranges_(model_.types.size()) {
  const auto skip = [&](Index mark) { unused_mark_ = std::max(unused_mark_, mark + 1); };
  for (Model::Item& item : model_.items) {
    item.sources.clear();
    for (const Index mark : item.rules.marks) skip(mark);
    for (const MarkCount& tolerated : item.rules.tolerates) skip(tolerated.mark);
  }
  for (const Model::Type& type : model_.types) {
    for (const MarkCount& held : type.holds) skip(held.mark);
  }
}

Model::Rules ResidualModel::joint_rules(const Model::Rules& a, const Model::Rules& b) {
  Model::Rules joint{.set = a.set, .marks = a.marks};
  append(joint.marks, b.marks);
  std::ranges::sort(joint.marks);
  // The marks of each part use up some of what the other part tolerates.
  for (const auto& [mark, count] : a.tolerates)
    joint.tolerates.push_back({mark, count - std::ranges::count(b.marks, mark)});
  for (const auto& [mark, count] : b.tolerates)
    joint.tolerates.push_back({mark, count - std::ranges::count(a.marks, mark)});
  sort_unique(joint.tolerates);
  if (a.set == b.set) return joint;
  BitSet both = model_.sets[a.set];
  both &= model_.sets[b.set];
  joint.set = static_cast<Index>(std::ranges::find(model_.sets, both) - model_.sets.begin());
  if (joint.set == model_.sets.size()) model_.sets.push_back(std::move(both));
  return joint;
}

Index ResidualModel::join(Index a, Index b) {
  Model::Rules rules = joint_rules(model_.items[a].rules, model_.items[b].rules);
  std::vector<Amount> size(model_.dimensions);
  for (std::size_t d = 0; d < size.size(); ++d) size[d] = model_.size(a)[d] + model_.size(b)[d];
  // An item with the same size and rules can stand for the joint one, which keeps symmetric branches out of the tree.
  Index item = 0;
  while (item < model_.item_count() &&
         !(std::ranges::equal(model_.size(item), size) && model_.items[item].rules == rules))
    ++item;
  if (item == model_.item_count()) model_.add({.rules = std::move(rules)}, size);
  --model_.items[a].count;
  --model_.items[b].count;
  ++model_.items[item].count;
  history_.emplace_back(Joint{a, b, item});
  return item;
}

void ResidualModel::separate(Index a, Index b) {
  const Index mark_of_a = unused_mark_++;
  const Index mark_of_b = a == b ? mark_of_a : unused_mark_++;
  model_.items[a].rules.marks.push_back(mark_of_a);
  model_.items[a].rules.tolerates.push_back({mark_of_b, 0});
  if (a == b) return;
  model_.items[b].rules.marks.push_back(mark_of_b);
  model_.items[b].rules.tolerates.push_back({mark_of_a, 0});
}

Count ResidualModel::buy(Purchase purchase) {
  const Pattern& pattern = *purchase.pattern;
  BinRange& range = ranges_[pattern.type];
  Count bins = model_.affordable(pattern.type, model_.supplies, std::min(purchase.bins, range.most));
  for (const auto& [item, count] : pattern.portions) bins = std::min(bins, model_.items[item].count / count);
  if (bins == 0 || pattern.portions.empty()) return 0;
  for (const auto& [item, count] : pattern.portions) model_.items[item].count -= count * bins;
  for (const auto& [supply, amount] : model_.types[pattern.type].uses) model_.supplies[supply] -= amount * bins;
  range.least = std::max<Count>(range.least - bins, 0);
  if (range.most < packing::max_copies) range.most -= bins;
  spent_ += model_.types[pattern.type].cost * bins;
  purchase.bins = bins;
  history_.emplace_back(std::move(purchase));
  return bins;
}

std::optional<Fleet> ResidualModel::complete(const Model& original, const std::vector<Purchase>& rest) const {
  std::vector<Count> left = map_to_vector(model_.items, &Model::Item::count);
  std::vector<Pattern> bins;
  for (const auto& [pattern, count] : rest) {
    for (Count i = 0; i < count; ++i) {
      Pattern bin{.type = pattern->type};
      for (const auto& [item, room] : pattern->portions) {
        const Count copies = std::min(room, left[item]);
        left[item] -= copies;
        bin.add(item, copies);
      }
      if (!bin.portions.empty()) bins.push_back(std::move(bin));
    }
  }
  if (std::reduce(left.begin(), left.end()) > 0) return std::nullopt;

  for (std::size_t i = history_.size(); i-- > 0;) {
    if (const auto* purchase = std::get_if<Purchase>(&history_[i])) {
      bins.insert(bins.end(), static_cast<std::size_t>(purchase->bins), *purchase->pattern);
      continue;
    }
    const Joint joint = std::get<Joint>(history_[i]);
    Pattern& bin = *std::ranges::find_if(bins, [&](const Pattern& each) { return each.copies_of(joint.item) > 0; });
    bin.add(joint.item, -1);
    bin.add(joint.a, 1);
    bin.add(joint.b, 1);
  }

  Fleet fleet(original);
  for (const Pattern& bin : bins) {
    if (!fleet.supply.affords(original, bin.type)) return std::nullopt;
    Load& load = fleet.open(original, bin.type);
    for (const auto& [item, count] : bin.portions) fleet.put(original, load, item, count);
  }
  fleet.shrink(original);
  return fleet;
}

}  // namespace sim::detail::solver
