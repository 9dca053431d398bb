
#include "analysis/diagnosis/wording.hpp"
#include "analysis/explain/parts.hpp"
#include "packing/presolve/flow.hpp"

namespace sim::detail {
namespace {

/// A flow network of named supplies and of demands, each of which may draw on some of the supplies.
class SupplyNetwork {
 public:
  struct Cut {
    std::size_t pods = 0;
    std::int64_t wanted = 0;
    std::int64_t supplied = 0;
    std::vector<Symbol> supplies;
  };

  void supply(Symbol name, std::int64_t amount) { supplies_[name] = std::clamp<std::int64_t>(amount, 0, unlimited); }
  void demand(std::vector<Symbol> options, std::int64_t amount) {
    sort_unique(options);
    Cut& alike = demands_[std::move(options)];
    ++alike.pods;
    alike.wanted = std::min(alike.wanted + amount, unlimited);
  }

  /// The demands that cannot all be met, with the supplies that they can draw on. It has no pods if all can be met.
  [[nodiscard]] Cut cut() const {
    FlowNetwork network;
    FlatMap<Symbol, std::size_t> vertex_of;
    for (const auto& [name, amount] : supplies_)
      network.add_arc(vertex_of[name] = network.add_vertex(), FlowNetwork::sink, amount);
    std::vector<std::size_t> vertices;
    for (const auto& [options, demand] : demands_) {
      network.add_arc(FlowNetwork::source, vertices.emplace_back(network.add_vertex()), demand.wanted);
      for (const Symbol option : options) {
        if (vertex_of.contains(option)) network.add_arc(vertices.back(), vertex_of.get(option), unlimited + 1);
      }
    }
    const std::vector<bool> short_side = network.minimum_cut();
    Cut cut;
    auto vertex = vertices.begin();
    for (const auto& [options, demand] : demands_) {
      if (!short_side[*vertex++]) continue;
      cut.pods += demand.pods;
      cut.wanted += demand.wanted;
    }
    for (const auto& [name, amount] : supplies_) {
      if (!short_side[vertex_of.get(name)]) continue;
      cut.supplied += amount;
      cut.supplies.push_back(name);
    }
    std::ranges::sort(cut.supplies, ByText{});
    return cut;
  }

  static constexpr std::int64_t unlimited = std::int64_t{1} << 56;

 private:
  FlatMap<Symbol, std::int64_t> supplies_;
  std::map<std::vector<Symbol>, Cut> demands_;
};

std::optional<std::string> among_limits(Run& run, const PendingGroup& group) {
  for (const Constraint& constraint : group.conflict) {
    if (constraint.origin != Origin::Limit || constraint.key == resource::nodes) continue;
    SupplyNetwork network;
    for (const karpenter::NodeClaimTemplate& each : run.pools().node_templates())
      network.supply(each.pool().name, each.remaining().get(constraint.key, SupplyNetwork::unlimited));
    for (const PodId pod : group.pods) {
      network.demand(map_to_vector(run.pools().reach(pod).pools, &NodePool::name),
                     run.cluster().shape_of(pod).requests.get(constraint.key));
    }
    const SupplyNetwork::Cut cut = network.cut();
    if (cut.pods == 0) continue;
    return fmt::format("{} can use only NodePool {}: {} of {} is requested, and the limits leave {}",
                       counted(cut.pods, "pod"), list_some(cut.supplies), describe(constraint.key, cut.wanted),
                       constraint.key, describe(constraint.key, cut.supplied));
  }
  return std::nullopt;
}

/// The pods that the run placed compete too, since they could have gone elsewhere.
std::optional<std::string> among_zones(Run& run, const karpenter::TopologyGroup& rule) {
  const Cluster& cluster = run.cluster();
  SupplyNetwork network;
  FlatMap<Symbol, std::int64_t> fixed;  // pods that were there before
  FlatMap<Symbol, std::int64_t> most;   // and those that could come
  for (const auto& [zone, pods] : rule.counts()) fixed[zone] = pods;
  std::size_t contenders = 0;
  for (const PodId pod : cluster.snapshot_pods()) {
    const bool placed = run.view().record(pod).phase == PodPhase::Bound;
    if ((!placed && !run.is_pending(pod)) || !cluster.shape_of(pod).is_selected_by(rule.query())) continue;
    auto zones = map_to_vector(run.pools().reach(pod).stocked, &Market::zone);
    if (placed && cluster[pod].node) {
      const Symbol zone = zones.emplace_back(cluster[cluster[pod].node].digest.zone.value_or(Symbol{}));
      if (fixed.get(zone) > 0) --fixed[zone];
    }
    sort_unique(zones);
    for (const Symbol zone : zones) ++most[zone];
    network.demand(zones, 1);
    ++contenders;
  }
  std::int64_t floor = std::ssize(fixed) < rule.min_domains() ? 0 : SupplyNetwork::unlimited;
  for (const auto& [zone, pods] : fixed) floor = std::min(floor, pods + most.get(zone));
  const bool spread = rule.kind() == karpenter::GroupKind::Spread;
  for (const auto& [zone, pods] : fixed) network.supply(zone, (spread ? floor + rule.max_skew() : 1) - pods);

  const SupplyNetwork::Cut cut = network.cut();
  if (contenders < 2 || (cut.pods > 0 && cut.supplies.empty())) return std::nullopt;
  if (cut.pods == 0)
    return fmt::format(
        "the rule leaves room for all {} pods in zones that they can reach, but they are not placed in such an order",
        contenders);
  return fmt::format("{} can reach only {}, where the rule leaves room for {}", counted(cut.pods, "pod"),
                     list_some(cut.supplies, 4), cut.supplied);
}

}  // namespace

std::optional<std::string> find_bottleneck(Run& run, const PendingGroup& group) {
  if (group.involves(Origin::Limit)) return among_limits(run, group);
  const auto* rule = group.diagnosis.findings != nullptr ? group.diagnosis.findings->front().group : nullptr;
  if (rule == nullptr || rule->key() != label::zone || rule->kind() == karpenter::GroupKind::Affinity)
    return std::nullopt;
  return among_zones(run, *rule);
}

}  // namespace sim::detail
