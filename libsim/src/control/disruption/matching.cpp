#include "control/disruption/repacking.hpp"
#include "packing/presolve/flow.hpp"

namespace sim::detail::disruption {
namespace {

/// Pool, instance type, zone and capacity type.
using Offering = std::array<std::string_view, 4>;

std::optional<Offering> offering_of(const optimizer::BinOptions& bin_options, std::size_t index) {
  const optimizer::BinOption& option = bin_options.all[index];
  const karpenter::NodeClaimTemplate* node_template = bin_options.class_of(index).node_template;
  if (node_template == nullptr) return std::nullopt;
  const Market& market = node_template->table().markets()[option.offer.market];
  return Offering{node_template->pool().name.text(), node_template->table().type(option.offer.type).name,
                  market.zone.text(), market.capacity_type.text()};
}

Offering offering_of(const Labels& labels) {
  return {labels.get(label::pool).text(), labels.get(label::instance_type).text(), labels.get(label::zone).text(),
          labels.get(label::capacity_type).text()};
}

}  // namespace

std::vector<NodeId> match_old_to_new(const Cluster& cluster, const Repacking& repacking) {
  constexpr std::int64_t most_pods = 1000;  // a pairing costs this, less the pods in common
  FlowNetwork network;
  // Each offering has a hub vertex that links any old node to any new node, at the cost of sharing no pods.
  std::map<Offering, std::size_t> hubs;
  const auto offerings = map_to_vector(repacking.assignment.bin_options, [&](std::size_t option) {
    return offering_of(repacking.translation->bin_options, option);
  });
  const auto vertices = map_to_vector(offerings, [&](const std::optional<Offering>& offering) {
    const std::size_t vertex = network.add_vertex();
    if (!offering) return vertex;
    if (!hubs.contains(*offering)) hubs[*offering] = network.add_vertex();
    network.add_arc(hubs[*offering], vertex, 1);
    network.add_arc(vertex, FlowNetwork::sink, 1);
    return vertex;
  });
  std::map<ShapeId, std::map<std::size_t, std::int64_t>> planned_counts;
  for (const auto& [pod, bin] : repacking.assignment.placements) ++planned_counts[cluster[pod].shape][bin];

  std::vector<std::tuple<std::int64_t, NodeId, std::size_t>> pairings;  // pods in common, and the arc
  for (const NodeId node : repacking.removed) {
    const Offering offering = offering_of(cluster[node].node->labels);
    if (!hubs.contains(offering)) continue;
    std::map<ShapeId, std::int64_t> own;
    for (const PodId pod : evictable_pods(cluster, node)) ++own[cluster[pod].shape];
    std::map<std::size_t, std::int64_t> common;
    for (const auto& [shape, pods] : own) {
      for (const auto& [bin, placements] : planned_counts[shape]) {
        if (offerings[bin] == offering) common[bin] += std::min(pods, placements);
      }
    }
    const std::size_t vertex = network.add_vertex();
    network.add_arc(FlowNetwork::source, vertex, 1);
    pairings.emplace_back(0, node, network.add_arc(vertex, hubs[offering], 1, most_pods));
    for (const auto& [bin, pods] : common)
      pairings.emplace_back(pods, node,
                            network.add_arc(vertex, vertices[bin], 1, std::max<std::int64_t>(most_pods - pods, 0)));
  }
  const std::vector<std::int64_t> flows = network.cheapest_maximum_flow();
  std::erase_if(pairings, [&](const auto& each) { return flows[std::get<2>(each)] == 0; });
  std::ranges::sort(pairings, std::greater{});
  return map_to_vector(pairings, [](const auto& each) { return std::get<NodeId>(each); });
}

}  // namespace sim::detail::disruption
