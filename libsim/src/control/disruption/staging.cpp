#include "control/disruption/repacking.hpp"

namespace sim::detail::disruption {
namespace {

class Stager {
 public:
  Stager(const optimizer::PlanningContext& context, const Candidates& candidates, const Repacking& repacking)
      : candidates_(candidates),
        items_(repacking.translation->items),
        binder_(context.cluster, items_, no_precedence_) {
    const optimizer::BinOptions& bin_options = repacking.translation->bin_options;
    for (const std::size_t index : repacking.assignment.bin_options) {
      const optimizer::BinOption& option = bin_options.all[index];
      binder_.nodes.push_back(option.node
                                  ? option.node
                                  : optimizer::add_with_daemons(binder_.cluster, context, bin_options.class_of(index),
                                                                optimizer::node_for(context, bin_options, index, {})));
    }
    for (std::size_t group = 0; group < items_.groups.size(); ++group) {
      for (const PodId pod : items_.groups[group].pods) group_of_[pod] = group;
    }
    for (const auto& [pod, bin] : repacking.assignment.placements)
      binder_.queues[group_of_.at(pod)].free_slots.push_back(bin);
    // Slots are taken from the back, so new nodes fill one after another and are launched as late as possible.
    for (optimizer::PlanBinder::Queue& queue : binder_.queues) std::ranges::sort(queue.free_slots, std::greater{});
  }

  /// Drains the largest batch that the budgets allow, halving it on failure, and finally tries each node alone.
  std::optional<Repacking::Stage> next(const std::vector<NodeId>& waiting) {
    std::vector<NodeId> batch = within_budgets(waiting);
    for (; batch.size() > 1; batch.resize(batch.size() / 2)) {
      if (auto done = drain(batch)) return done;
    }
    for (const NodeId node : waiting) {
      if (auto done = within_budgets({node}).empty() ? std::nullopt : drain({node})) return done;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::vector<NodeId> within_budgets(std::vector<NodeId> nodes) const {
    std::map<std::string_view, std::map<const NodePool*, std::int64_t>> allowed;
    std::map<const NodePool*, std::int64_t> taken;
    std::erase_if(nodes, [&](NodeId node) {
      const Candidate& candidate = candidates_[node];
      const auto [entry, added] = allowed.try_emplace(candidate.reason_to_go());
      if (added) entry->second = candidates_.budgets(entry->first, gone_);
      const bool fits = taken[candidate.pool] < entry->second[candidate.pool];
      taken[candidate.pool] += fits ? 1 : 0;
      return !fits;
    });
    return nodes;
  }

  std::optional<Repacking::Stage> drain(const std::vector<NodeId>& nodes) {
    optimizer::PlanBinder trial = binder_;
    std::size_t evicted = 0;
    for (const NodeId node : nodes) {
      for (const PodId pod : evictable_pods(trial.cluster, node)) {
        enqueue(trial, pod, trial.cluster[node].node->labels.get(label::zone));
        ++evicted;
      }
      for (const PodId pod : std::vector(trial.cluster[node].pods)) trial.cluster.unbind(pod);
      trial.cluster.set_node(node, trial.cluster[node].node, NodePhase::Gone);
    }
    Repacking::Stage done{nodes, trial.run()};
    if (done.placements.size() < evicted) return std::nullopt;
    binder_ = std::move(trial);
    append(gone_, nodes);
    return done;
  }

  /// A pod with a spread constraint is first offered a slot in its current zone, which leaves the skew unchanged.
  void enqueue(optimizer::PlanBinder& binder, PodId pod, Symbol zone) const {
    optimizer::PlanBinder::Queue& queue = binder.queues[group_of_.at(pod)];
    const auto unclaimed = queue.free_slots.rbegin() + std::ssize(queue.pods);
    queue.pods.push_back(pod);
    if (binder.cluster.shape_of(pod).spec->spread.empty()) return;
    const auto slot = std::find_if(unclaimed, queue.free_slots.rend(), [&](std::size_t bin) {
      return binder.cluster[binder.nodes[bin]].node->labels.get(label::zone) == zone;
    });
    if (slot != queue.free_slots.rend()) std::rotate(unclaimed, slot, slot + 1);
  }

  const Candidates& candidates_;
  const optimizer::Items& items_;
  optimizer::Precedence no_precedence_;
  optimizer::PlanBinder binder_;
  std::map<PodId, std::size_t> group_of_;
  std::vector<NodeId> gone_;
};

}  // namespace

std::vector<NodeId> stage(const optimizer::PlanningContext& context, const Candidates& candidates,
                          Repacking& repacking) {
  Stager stager(context, candidates, repacking);
  std::vector<NodeId> waiting = repacking.removed;
  while (std::optional<Repacking::Stage> next = stager.next(waiting)) {
    std::erase_if(waiting, [&](NodeId node) { return contains(next->nodes, node); });
    repacking.stages.push_back(std::move(*next));
  }
  return waiting;
}

}  // namespace sim::detail::disruption
