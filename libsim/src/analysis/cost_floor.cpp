#include "analysis/cost_floor.hpp"

#include <algorithm>
#include <limits>

namespace sim::detail {
namespace {

/// How much of a resource the placed pods need beyond what the snapshot's nodes have free.
double excess_demand(const Engine& engine, std::int64_t Resources::*resource) {
  const Cluster& cluster = engine.cluster();
  const Record& record = engine.record();
  const NodeId first_new = record.launches.front().node;
  double excess = 0;
  for (const PodId id : cluster.pods()) {
    const bool on_old_node = cluster[id].node && cluster[id].node < first_new;  // and so counted with that node
    if (record.pods[id].phase != PodPhase::Placed || on_old_node ||
        cluster[id].pod->owner.kind == WorkloadKind::DaemonSet)
      continue;
    excess += static_cast<double>(cluster.shape_of(id).requests.*resource);
  }
  for (const NodeId id : IdRange<NodeId>{first_new.index()}) {
    if (cluster[id].phase == NodePhase::Gone) continue;
    const Resources room = karpenter::NodeView(cluster[id]).allocatable() - cluster[id].usage.requested;
    excess -= static_cast<double>(std::max<std::int64_t>(room.*resource, 0));
  }
  return excess;
}

}  // namespace

HourlyPrice cost_floor(Engine& engine) {
  if (engine.record().launches.empty()) return {};
  double per_millicore = std::numeric_limits<double>::infinity();
  double per_byte = per_millicore;
  for (karpenter::Blueprint& blueprint : engine.last_decision()->blueprints()) {
    const TypeTable& table = blueprint.table();
    for (const Market& market : table.markets()) {
      if (!karpenter::Blueprint::can_buy_in(market, engine.last_decision()->sets()[blueprint.requirements()])) continue;
      // The hardware's full size is used, since a node may have more allocatable than was estimated.
      (engine.ec2().in_stock(table, market) & blueprint.allowed()).for_each([&](std::size_t type) {
        const auto price = static_cast<double>(table.price(type, market).nano_usd);
        per_millicore = std::min(per_millicore, price / static_cast<double>(table.type(type).vcpus * 1000));
        per_byte = std::min(per_byte, price / static_cast<double>(table.type(type).memory_mib * mebibyte));
      });
    }
  }
  const double floor = std::max({0.0, excess_demand(engine, &Resources::cpu) * per_millicore,
                                 excess_demand(engine, &Resources::memory) * per_byte});
  return {static_cast<std::int64_t>(floor)};
}

}  // namespace sim::detail
