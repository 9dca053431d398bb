#include "sim/base/nearest.hpp"

#include "analysis/explain/parts.hpp"

namespace sim::detail {
namespace {

std::string without_digits(std::string text) {
  std::erase_if(text, [](char c) { return c >= '0' && c <= '9'; });
  return text;
}

/// Names that differ only in a number are not typos, and very short names are different words.
std::optional<Symbol> nearest(Symbol typed, const std::set<Symbol, ByText>& known) {
  constexpr std::size_t longest_label = 317;
  if (known.contains(typed) || typed.text().size() > longest_label) return std::nullopt;
  const std::string text = lower_case(typed.text());
  const auto tail = [](std::string_view name) { return name.substr(name.rfind('/') + 1); };
  std::size_t least = text.size() < 4 ? 1 : text.size() < 8 ? 2 : 3;
  std::optional<Symbol> best;
  for (const Symbol each : known) {
    const std::string other = lower_case(each.text());
    if (other.size() > longest_label || (other != text && without_digits(other) == without_digits(text))) continue;
    const std::size_t distance =
        std::min(edit_distance(text, other), tail(text) == tail(other) ? std::size_t{1} : least);
    if (distance < least) std::tie(least, best) = std::pair(distance, each);
  }
  return best;
}

/// The values that each label has on some node, or could have.
std::map<Symbol, std::set<Symbol, ByText>> known_labels(Run& run, Symbol key) {
  std::map<Symbol, std::set<Symbol, ByText>> words;
  for (const Node& node : run.snapshot().nodes) {
    for (const auto& [name, value] : node.labels) words[name].insert(value);
  }
  for (const NodePool& pool : run.snapshot().pools) {
    words[label::pool].insert(pool.name);
    for (const auto& [name, allowed] : karpenter::declared_requirements(pool))
      words[name].insert(allowed.values().begin(), allowed.values().end());
  }
  for (karpenter::NodeClaimTemplate& node_template : run.pools().node_templates()) {
    for (const auto& entry : node_template.table().labels(0)) words[entry.first];
    for (const Symbol name : market_labels) words[name];
    if (const LabelColumn* column = node_template.table().column(key)) {
      for (const auto& entry : column->values) words[key].insert(entry.first);
    }
  }
  return words;
}

}  // namespace

std::optional<Correction> find_correction(Run& run, const Constraint& selector) {
  if (selector.origin != Origin::PodSelector || selector.key.empty()) return std::nullopt;
  const auto words = known_labels(run, selector.key);
  if (!words.contains(selector.key)) {
    std::set<Symbol, ByText> keys;
    for (const auto& entry : words) keys.insert(entry.first);
    const auto meant = nearest(selector.key, keys);
    return meant ? std::optional(Correction{selector.key, {}, *meant}) : std::nullopt;
  }
  if (selector.wanted.is_complement()) return std::nullopt;
  for (const Symbol value : selector.wanted.values()) {
    // Another zone of the region is not a typo.
    if (selector.key == label::zone && find_named(run.view().catalog().zones, value.text()) != nullptr) continue;
    if (const auto meant = nearest(value, words.at(selector.key))) return Correction{selector.key, value, *meant};
  }
  return std::nullopt;
}

}  // namespace sim::detail
