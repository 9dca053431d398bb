#include "control/cluster_autoscaler/safeguards.hpp"

#include "control/cluster_autoscaler/loop.hpp"

namespace sim::detail::autoscaler {

Health Health::of(const Cluster& cluster, Symbol group) {
  Health health;
  for (const NodeId id : cluster.nodes()) {
    const NodeState& state = cluster[id];
    if (state.phase != NodePhase::Joined || (!group.empty() && state.node->group != group) ||
        is_upcoming(state, cluster.snapshot()))
      continue;
    ++health.nodes;
    health.unready += is_ready(*state.node, cluster.snapshot()) ? 0 : 1;
  }
  return health;
}

std::optional<std::string> why_halted(const Health& health, const ClusterAutoscalerSettings& settings) {
  if (!health.is_good(settings))
    return fmt::format("{} of the cluster's {} nodes are not Ready", health.unready, health.nodes);
  if (!settings.scales_up_from_zero && health.unready == health.nodes)
    return "no node is Ready, and --scale-up-from-zero is false";
  return std::nullopt;
}

Totals::Totals(const Cluster& cluster) : gpu_label_(cluster.snapshot().symbols.find(gpu_label).value_or(Symbol{})) {
  const ClusterAutoscalerSettings& settings = cluster.snapshot().cluster_autoscaler;
  sums_ = {{"cores-total", &settings.cores, resource::cpu, 1000},
           {"memory-total", &settings.memory, resource::memory, gibibyte}};
  for (const auto& bounds : settings.gpus) sums_.push_back({"gpu-total", &bounds, resource::nvidia_gpu, 1});
  for (const NodeId id : cluster.nodes()) {
    const NodeState& state = cluster[id];
    if (state.phase == NodePhase::Gone || state.leaving()) continue;
    for (Sum& sum : sums_) sum.amount += share_of(*state.node, sum);
  }
}

std::int64_t Totals::share_of(const Node& node, const Sum& sum) const {
  const std::string& type = sum.bounds->gpu_type;
  return type.empty() || node.labels.get(gpu_label_).text() == type ? node.capacity.get(sum.resource) : 0;
}

Totals::Room Totals::room_for(const Node& model) const {
  Room room{std::numeric_limits<std::int64_t>::max()};
  for (const Sum& sum : sums_) {
    const std::int64_t each = share_of(model, sum);
    if (each <= 0 || sum.bounds->max <= 0) continue;
    const std::int64_t nodes = std::max<std::int64_t>(sum.bounds->max * sum.unit - sum.amount, 0) / each;
    if (nodes < room.nodes) room = {nodes, fmt::format("the {} of --{}", sum.bounds->max, sum.flag)};
  }
  return room;
}

bool Totals::remove(const Node& node) {
  const auto needs_it = [&](const Sum& sum) {
    return share_of(node, sum) > std::max<std::int64_t>(sum.amount - sum.bounds->min * sum.unit, 0);
  };
  if (std::ranges::any_of(sums_, needs_it)) return false;
  for (Sum& sum : sums_) sum.amount -= share_of(node, sum);
  return true;
}

}  // namespace sim::detail::autoscaler
