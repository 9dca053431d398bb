#include "control/disruption/repacking.hpp"

namespace sim::detail::disruption {
namespace {

class Stager {
 public:
  Stager(const optimizer::PlanningContext& context, const Candidates& candidates, const Repacking& repacking)
      : candidates_(candidates), items_(repacking.translation->items), usher_(context.cluster, items_, no_precedence_) {
    const optimizer::BinOptions& bin_options = repacking.translation->bin_options;
    for (const std::size_t index : repacking.assignment.bin_options) {
      const optimizer::BinOption& bin_option = bin_options.all[index];
      usher_.nodes.push_back(
          bin_option.node ? bin_option.node
                          : optimizer::add_with_daemons(usher_.cluster, context,
                                                        bin_options.equivalence_classes[bin_option.equivalence_class],
                                                        optimizer::node_for(context, bin_options, index, {})));
    }
    for (std::size_t group = 0; group < items_.groups.size(); ++group) {
      for (const PodId pod : items_.groups[group].pods) group_of_[pod] = group;
    }
    for (const auto& [pod, place] : repacking.assignment.placements)
      usher_.queues[group_of_.at(pod)].free_seats.push_back(place);
    // Seats are taken from the back, so the new nodes fill one after another, and are needed no sooner.
    for (optimizer::PlanBinder::Queue& queue : usher_.queues) std::ranges::sort(queue.free_seats, std::greater{});
  }

  /// Takes as many of the nodes as may go together, or else fewer, or else any one.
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
    optimizer::PlanBinder command = usher_;
    std::size_t evicted = 0;
    for (const NodeId node : nodes) {
      for (const PodId pod : tenants_of(command.cluster, node)) {
        line_up(command, pod, command.cluster[node].node->labels.get(label::zone));
        ++evicted;
      }
      for (const PodId pod : std::vector(command.cluster[node].pods)) command.cluster.unbind(pod);
      command.cluster.set_node(node, command.cluster[node].node, NodePhase::Gone);
    }
    Repacking::Stage done{nodes, command.run()};
    if (done.placements.size() < evicted) return std::nullopt;
    usher_ = std::move(command);
    append(gone_, nodes);
    return done;
  }

  /// A pod with a spread is offered a seat in the zone that it leaves first, which keeps the balance as it is.
  void line_up(optimizer::PlanBinder& binder, PodId pod, Symbol zone) const {
    optimizer::PlanBinder::Queue& queue = binder.queues[group_of_.at(pod)];
    const auto unclaimed = queue.free_seats.rbegin() + std::ssize(queue.pods);
    queue.pods.push_back(pod);
    if (binder.cluster.shape_of(pod).spec->spread.empty()) return;
    const auto seat = std::find_if(unclaimed, queue.free_seats.rend(), [&](std::size_t place) {
      return binder.cluster[binder.nodes[place]].node->labels.get(label::zone) == zone;
    });
    if (seat != queue.free_seats.rend()) std::rotate(unclaimed, seat, seat + 1);
  }

  const Candidates& candidates_;
  const optimizer::Items& items_;
  optimizer::Precedence no_precedence_;
  optimizer::PlanBinder usher_;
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
