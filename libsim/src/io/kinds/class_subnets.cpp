// The subnets of a node class whose status does not show them, because it is new or its terms have changed.
#include <set>

#include "sim/detail/cloud/selector_terms.hpp"
#include "sim/detail/cluster/named_zones.hpp"

#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

using Subnets = std::vector<NodeClass::Subnet>;

/// Empty unless each of the class's terms selects one of the subnets that the inputs show.
Subnets selected_subnets(const Decoder& in, const NodeClass& node_class) {
  std::vector<Subnet> known = in.known_subnets;
  for (const NodeClass::Subnet& each : node_class.subnets) {
    if (std::ranges::count(known, each.id, &Subnet::id) == 0) known.push_back({each.id, each.zone, each.zone_id});
  }
  const auto selects_any = [&](const AwsSelectorTerm& term) {
    return std::ranges::any_of(known, [&](const Subnet& each) { return picks({term}, each.id, each.tags); });
  };
  if (!std::ranges::all_of(node_class.subnet_terms, selects_any)) return {};
  std::erase_if(known, [&](const Subnet& each) { return !picks(node_class.subnet_terms, each.id, each.tags); });
  return map_to_vector(known, [](const Subnet& each) { return NodeClass::Subnet{each.id, each.zone, each.zone_id}; });
}

/// The classes whose status shows what their terms select.
std::vector<const NodeClass*> resolved_classes(const Decoder& in) {
  std::vector<const NodeClass*> classes;
  for (const NodeClass& each : in.snapshot.node_classes) {
    if (!each.subnets.empty() && !in.reselecting.contains(each.name)) classes.push_back(&each);
  }
  if (in.start == nullptr) return classes;
  for (const NodeClass& each : in.start->node_classes) {
    if (!each.subnets.empty() && !each.has_stale_subnets) classes.push_back(&each);
  }
  return classes;
}

std::vector<Symbol> zones_in_use(const Decoder& in) {
  std::vector<Symbol> zones = named_zones(in.snapshot);
  if (in.start != nullptr) append(zones, named_zones(*in.start));
  std::erase(zones, Symbol{});
  std::set<Symbol, ByText> distinct(zones.begin(), zones.end());
  return {distinct.begin(), distinct.end()};
}

}  // namespace

/// A NodeClaim does not say which subnet it is in, so only a zone that loses all its subnets tells.
void note_left_zones(Decoder& in, const Subnets& earlier, NodeClass& node_class) {
  std::map<Symbol, std::set<bool>, ByText> stays_by_zone;
  for (const NodeClass::Subnet& each : earlier)
    stays_by_zone[each.zone].insert(std::ranges::count(node_class.subnets, each.id, &NodeClass::Subnet::id) > 0);
  for (const auto& [zone, stays] : stays_by_zone) {
    if (!stays.contains(true)) node_class.left_zones.push_back(zone);
    if (stays.size() > 1)
      in.warnings.add("a zone loses some of its subnets; which nodes that makes drift cannot be told offline",
                      class_title(node_class.name));
  }
}

void reselect_subnets(Decoder& in) {
  const std::vector<const NodeClass*> resolved = resolved_classes(in);
  for (NodeClass& node_class : in.snapshot.node_classes) {
    const bool is_new = node_class.subnets.empty();
    if (!is_new && !in.reselecting.contains(node_class.name)) continue;
    Subnets subnets = selected_subnets(in, node_class);
    if (is_new && !subnets.empty()) continue;  // a run finds them among the account's
    const auto twin = std::ranges::find_if(resolved, [&](const NodeClass* each) {
      return !each->subnet_terms.empty() && each->subnet_terms == node_class.subnet_terms;
    });
    if (subnets.empty() && twin != resolved.end()) subnets = (*twin)->subnets;
    if (!subnets.empty()) {
      note_left_zones(in, std::exchange(node_class.subnets, std::move(subnets)), node_class);
    } else if (!is_new) {
      node_class.has_stale_subnets = true;
      in.warnings.add(
          "subnetSelectorTerms changed to subnets that are not known, so the class keeps those of its status; add the "
          "output of `aws ec2 describe-subnets`",
          class_title(node_class.name), Effect::Likely);
    } else if (!resolved.empty()) {
      node_class.likely_zones = zones_in_use(in);
    }
  }
  in.reselecting.clear();
}

}  // namespace sim::detail
