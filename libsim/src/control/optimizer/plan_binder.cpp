#include "sim/detail/scheduler/filter.hpp"
#include "sim/detail/workloads/volume_provisioner.hpp"

#include "control/optimizer/assignment.hpp"

namespace sim::detail::optimizer {
namespace {

template <class Step>
void until_stuck(const Placements& placements, Step step) {
  std::size_t before = 0;
  do {
    before = placements.size();
    step();
  } while (placements.size() != before);
}

bool is_created(PodId pod, const Cluster& cluster, const Precedence& precedence) {
  const auto is_bound = [&](PodId other) { return static_cast<bool>(cluster[other].node); };
  return std::ranges::all_of(entry_or_empty(precedence, pod), is_bound);
}

void bind_group(PlanBinder& binder, PlanBinder::Queue& queue, scheduler::Filter& filter, const Precedence& precedence,
                Placements& placements) {
  Cluster& cluster = binder.cluster;
  for (std::size_t i = queue.pods.size(); i-- > 0 && !queue.free_slots.empty();) {
    const PodId pod = queue.pods[i];
    if (!is_created(pod, cluster, precedence)) continue;
    const auto found = std::find_if(queue.free_slots.rbegin(), queue.free_slots.rend(), [&](std::size_t bin) {
      const NodeState& state = cluster[binder.nodes[bin]];
      return !check_node(cluster.shape_of(pod), *state.node, state.usage) &&
             !filter.check(cluster[pod], binder.nodes[bin], state.usage);
    });
    if (found == queue.free_slots.rend()) {
      if (cluster[pod].claims.empty()) return;  // the remaining pods are identical
      continue;
    }
    const std::size_t bin = *found;
    queue.free_slots.erase(std::next(found).base());
    queue.pods.erase(queue.pods.begin() + static_cast<std::ptrdiff_t>(i));
    workloads::bind_with_volumes(cluster, pod, binder.nodes[bin]);
    filter.adjust(pod, binder.nodes[bin], 1);
    placements.emplace_back(pod, bin);
  }
}

}  // namespace

void PlanBinder::alternate_zones(std::size_t group) {
  const std::vector<SpreadConstraint>& spread = items_->shape_of(group).spec->spread;
  const SpreadConstraint* wide = find_if(
      spread, [](const SpreadConstraint& each) { return each.required && each.topology_key != label::hostname; });
  if (wide == nullptr) return;
  FlatMap<Symbol, std::size_t> seen;
  auto turns = map_to_vector(queues[group].free_slots, [&](std::size_t bin) {
    return std::pair(seen[cluster[nodes[bin]].node->labels.get(wide->topology_key)]++, bin);
  });
  std::ranges::sort(turns, std::greater{});
  queues[group].free_slots = map_to_vector(turns, [](const auto& each) { return each.second; });
}

Placements PlanBinder::run() {
  // Pods with spread or affinity go first: their rules are easiest to meet before other matching pods are bound.
  std::map<std::pair<bool, ShapeId>, std::vector<std::size_t>> turns;
  for (std::size_t group = 0; group < queues.size(); ++group) {
    const Shape& shape = items_->shape_of(group);
    if (!queues[group].pods.empty())
      turns[{shape.spec->spread.empty() && !shape.affinity_query, items_->groups[group].shape}].push_back(group);
  }
  Domains domains(cluster);
  Placements placements;
  const auto has_work = [&](std::size_t group) {
    return !queues[group].free_slots.empty() && !queues[group].pods.empty();
  };
  until_stuck(placements, [&] {
    for (const auto& entry : turns) {
      const std::vector<std::size_t>& groups = entry.second;
      if (std::ranges::none_of(groups, has_work)) continue;
      scheduler::Filter filter(domains, items_->shape_of(groups.front()));
      until_stuck(placements, [&] {
        for (const std::size_t group : groups) bind_group(*this, queues[group], filter, *precedence_, placements);
      });
    }
  });
  return placements;
}

}  // namespace sim::detail::optimizer
