// What required pod affinity implies for every order in which pods are bound.
//
// The pods with one affinity are its followers. A follower needs a selected pod in its domain, so it can never be the
// first selected pod there, unless it is the first anywhere. Only a running pod or a leader, which is a selected pod
// that is no follower, opens a domain to the followers.

#include "control/optimizer/binding_history.hpp"
#include "control/optimizer/translation.hpp"

namespace sim::detail::optimizer {
namespace {

/// The gangs that have a part in one affinity over one topology key.
struct Following {
  std::vector<std::size_t> followers;
  std::vector<std::size_t> leaders;
  std::vector<NodeId> hosts;  // of the selected pods that run, if they have the key
  bool may_go_first = false;  // a follower is selected too, and no selected pod runs
};

using Followings = std::map<std::pair<QueryId, Symbol>, Following>;

void find_selected(const Cluster& cluster, const Items& items, QueryId query, Symbol key, Following& following) {
  for (const auto& [node, count] : cluster.selected(query)) {
    if (cluster[node].phase == NodePhase::Joined && cluster[node].label_value(key) != nullptr)
      following.hosts.push_back(node);
  }
  for (std::size_t item = 0; item < items.gangs.size(); ++item) {
    if (!items.shape_of(items.gangs[item].groups.front()).is_selected_by(query)) continue;
    if (contains(following.followers, item)) {
      following.may_go_first = following.hosts.empty();
    } else {
      following.leaders.push_back(item);
    }
  }
}

Followings followings_among(const PlanningContext& context, const BinOptions& bin_options, const Items& items) {
  Followings followings;
  for (std::size_t item = 0; item < items.gangs.size(); ++item) {
    const Shape& shape = items.shape_of(items.gangs[item].groups.front());
    for (const Symbol key : affinity_keys(shape)) {
      if (key == label::hostname || bin_options.lists_domains_of(key))
        followings[{shape.affinity_query, key}].followers.push_back(item);
    }
  }
  std::erase_if(followings,
                [&](const auto& each) { return !context.history->is_settled(context.cluster, each.first.first); });
  for (auto& [affinity, following] : followings)
    find_selected(context.cluster, items, affinity.first, affinity.second, following);
  return followings;
}

BitSet with_room_for(const Size& size, const BitSet& among, const BinOptions& bin_options) {
  return among.where([&](std::size_t option) { return fits_in(size, bin_options.types[option].capacity); });
}

void add_copies(Size& total, const Gang& gang, packing::Count copies) {
  for (std::size_t d = 0; d < total.size(); ++d) total[d] += gang.size[d] * copies;
}

/// The bin options that run a selected pod, or have room for a leader beside the follower.
BitSet hosts_open_to(const Gang& follower, const Following& following, const BinOptions& bin_options,
                     const Items& items) {
  BitSet open = follower.bin_options.where(
      [&](std::size_t option) { return contains(following.hosts, bin_options.all[option].node); });
  for (const std::size_t leader : following.leaders) {
    Size both = follower.size;
    add_copies(both, items.gangs[leader], 1);
    open |= with_room_for(both, items.gangs[leader].bin_options, bin_options);
  }
  return open;
}

void narrow_to_hosts(const Following& following, const BinOptions& bin_options, Items& items) {
  if (following.may_go_first && !following.leaders.empty()) return;
  Size all(items.gangs.front().size.size());
  for (const std::size_t item : following.followers) add_copies(all, items.gangs[item], items.gangs[item].count);
  for (const std::size_t item : following.followers) {
    Gang& gang = items.gangs[item];
    gang.bin_options &= following.may_go_first ? with_room_for(all, gang.bin_options, bin_options)
                                               : hosts_open_to(gang, following, bin_options, items);
  }
}

void narrow_to_domains(const Cluster& cluster, Symbol key, const Following& following, BinOptions& bin_options,
                       Items& items) {
  BitSet open(bin_options.all.size());
  for (const auto& domain : bin_options.by_label(key)) {
    const auto runs_here = [&](NodeId node) { return *cluster[node].label_value(key) == domain.first; };
    const auto may_come = [&](std::size_t leader) {
      return room_in(items.gangs[leader], domain.second, bin_options) > 0;
    };
    if (following.may_go_first || std::ranges::any_of(following.hosts, runs_here) ||
        std::ranges::any_of(following.leaders, may_come))
      open |= domain.second;
  }
  open -= bin_options.without_label(key);
  for (const std::size_t item : following.followers) items.gangs[item].bin_options &= open;
}

/// Whether just one domain is ever opened, by the first follower or by the only leader.
bool has_one_domain(const Following& following, const Items& items) {
  const packing::Count leaders = sum_of(following.leaders, [&](std::size_t item) { return items.gangs[item].count; });
  return following.hosts.empty() && leaders + (following.may_go_first ? 1 : 0) == 1;
}

}  // namespace

void bound_affinity(const PlanningContext& context, BinOptions& bin_options, Items& items) {
  for (const auto& [affinity, following] : followings_among(context, bin_options, items)) {
    if (affinity.second == label::hostname) {
      narrow_to_hosts(following, bin_options, items);
      continue;
    }
    narrow_to_domains(context.cluster, affinity.second, following, bin_options, items);
    if (!has_one_domain(following, items)) continue;
    for (const std::size_t item : following.followers) items.gangs[item].shared_domains.insert(affinity);
    for (const std::size_t item : following.leaders) items.gangs[item].shared_domains.insert(affinity);
  }
}

}  // namespace sim::detail::optimizer
