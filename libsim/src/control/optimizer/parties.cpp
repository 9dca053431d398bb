#include "control/optimizer/parties.hpp"

#include "sim/control/karpenter/eligibility.hpp"
#include "sim/rules/volumes.hpp"

namespace sim::detail::optimizer {
namespace {

class Gatherer {
 public:
  Gatherer(const Setting& setting, const Needs& needs, const Sites& sites)
      : setting_(setting),
        needs_(needs),
        sites_(sites),
        storage_(setting.cluster.storage()),
        plain_(setting.cluster.shapes().size()),
        guests_{setting.cluster.shapes()} {}

  void add(PodId id) {
    const PodState& pod = setting_.cluster[id];
    if (setting_.plans() && !pod.claims.empty() && claim_problem(storage_, pod)) return;
    GroupId& group = pod.claims.empty()
                         ? plain_[pod.shape]
                         : mounting_[{pod.shape, looks_for(pod.claims), needs_.size_of(setting_.cluster, id)}];
    if (!group) group = open_group(id);
    guests_.groups[group.index()].pods.push_back(id);
    ++guests_.parties[group.index()].count;
  }

  Guests finish() && { return std::move(guests_); }

 private:
  using GroupId = Id<Group>;

  template <class Test>
  [[nodiscard]] BitSet looks_where(Test test) const {
    BitSet looks(sites_.looks.size());
    for (std::size_t i = 0; i < sites_.looks.size(); ++i) {
      if (test(sites_.looks[i])) looks.insert(i);
    }
    return looks;
  }

  [[nodiscard]] BitSet looks_for(const std::vector<ClaimId>& claims) const {
    return looks_where([&](const Look& look) {
      const auto is_out_of_reach = [&](ClaimId id) {
        const ClaimState& state = storage_[id];
        // A volume that the run itself has made could have been made elsewhere.
        const bool fixed = state.volume && (setting_.plans() || !state.claim->volume.empty());
        return fixed && !(reaches(state.volume->node_affinity, look.node.labels) &&
                          zone_labels_agree(*state.volume, look.node.labels));
      };
      return std::ranges::none_of(claims, is_out_of_reach) &&
             (!setting_.plans() || plan_bindings(storage_, claims, look.node));
    });
  }

  const BitSet& sites_of(const BitSet& looks) {
    const auto [entry, added] = sites_of_.try_emplace(looks, sites_.all.size());
    BitSet& sites = entry->second;
    if (added) {
      looks.for_each([&](std::size_t look) {
        for (const std::size_t site : sites_.looks[look].sites) sites.insert(site);
      });
    }
    return sites;
  }

  GroupId open_group(PodId id) {
    const PodState& pod = setting_.cluster[id];
    const Shape& shape = guests_.shapes[pod.shape];
    const PodSpec& spec = *shape.spec;
    const bool may_launch = !setting_.plans() || !karpenter::objection_to(spec);
    BitSet looks = looks_where([&](const Look& look) {
      return (may_launch || look.blueprint == nullptr) && !check_node_traits(spec, look.node) &&
             !ports_clash(shape.ports, look.daemon_ports);
    });
    if (!pod.claims.empty()) looks &= looks_for(pod.claims);
    Party party{
        .groups = {guests_.groups.size()}, .size = needs_.size_of(setting_.cluster, id), .sites = sites_of(looks)};
    for (std::size_t site = 0; site < sites_.first_for_sale && !shape.ports.empty(); ++site) {
      if (ports_clash(shape.ports, setting_.cluster[sites_.all[site].node].usage.ports)) party.sites.erase(site);
    }
    guests_.parties.push_back(std::move(party));
    guests_.groups.push_back({.shape = pod.shape});
    return GroupId(guests_.groups.size() - 1);
  }

  const Setting& setting_;
  const Needs& needs_;
  const Sites& sites_;
  const Storage& storage_;
  IdVector<ShapeId, GroupId> plain_;
  std::map<std::tuple<ShapeId, BitSet, Size>, GroupId> mounting_;
  std::map<BitSet, BitSet> sites_of_;
  Guests guests_;
};

}  // namespace

Guests gather_guests(const Setting& setting, const Needs& needs, const Sites& sites, std::span<const PodId> pods) {
  Gatherer gatherer(setting, needs, sites);
  for (const PodId pod : pods) gatherer.add(pod);
  return std::move(gatherer).finish();
}

}  // namespace sim::detail::optimizer
