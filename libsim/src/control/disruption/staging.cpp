#include "control/disruption/repacking.hpp"

namespace sim::detail::disruption {
namespace {

class Stager {
 public:
  Stager(const optimizer::Setting& setting, const Ledger& ledger, const Repacking& repacking)
      : ledger_(ledger), guests_(repacking.translation->guests), usher_(setting.cluster, guests_, no_precedence_) {
    const optimizer::Sites& sites = repacking.translation->sites;
    for (const std::size_t index : repacking.seating.sites) {
      const optimizer::Site& site = sites.all[index];
      usher_.nodes.push_back(site.node ? site.node
                                       : optimizer::add_with_daemons(usher_.cluster, setting, sites.looks[site.look],
                                                                     optimizer::node_for(setting, sites, index, {})));
    }
    for (std::size_t group = 0; group < guests_.groups.size(); ++group) {
      for (const PodId pod : guests_.groups[group].pods) group_of_[pod] = group;
    }
    for (const auto& [pod, place] : repacking.seating.seats)
      usher_.queues[group_of_.at(pod)].free_seats.push_back(place);
    // Seats are taken from the back, so the new nodes fill one after another, and are needed no sooner.
    for (optimizer::Usher::Queue& queue : usher_.queues) std::ranges::sort(queue.free_seats, std::greater{});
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
      const Tenure& tenure = ledger_[node];
      const auto [entry, added] = allowed.try_emplace(tenure.reason_to_go());
      if (added) entry->second = ledger_.budgets(entry->first, gone_);
      const bool fits = taken[tenure.pool] < entry->second[tenure.pool];
      taken[tenure.pool] += fits ? 1 : 0;
      return !fits;
    });
    return nodes;
  }

  std::optional<Repacking::Stage> drain(const std::vector<NodeId>& nodes) {
    optimizer::Usher trial = usher_;
    std::size_t evicted = 0;
    for (const NodeId node : nodes) {
      for (const PodId pod : tenants_of(trial.cluster, node)) {
        line_up(trial, pod, trial.cluster[node].node->labels.get(label::zone));
        ++evicted;
      }
      for (const PodId pod : std::vector(trial.cluster[node].pods)) trial.cluster.unbind(pod);
      trial.cluster.set_node(node, trial.cluster[node].node, NodePhase::Gone);
    }
    Repacking::Stage done{nodes, trial.run()};
    if (done.seats.size() < evicted) return std::nullopt;
    usher_ = std::move(trial);
    append(gone_, nodes);
    return done;
  }

  /// A pod with a spread is offered a seat in the zone that it leaves first, which keeps the balance as it is.
  void line_up(optimizer::Usher& usher, PodId pod, Symbol zone) const {
    optimizer::Usher::Queue& queue = usher.queues[group_of_.at(pod)];
    const auto unclaimed = queue.free_seats.rbegin() + std::ssize(queue.pods);
    queue.pods.push_back(pod);
    if (usher.cluster.shape_of(pod).spec->spread.empty()) return;
    const auto seat = std::find_if(unclaimed, queue.free_seats.rend(), [&](std::size_t place) {
      return usher.cluster[usher.nodes[place]].node->labels.get(label::zone) == zone;
    });
    if (seat != queue.free_seats.rend()) std::rotate(unclaimed, seat, seat + 1);
  }

  const Ledger& ledger_;
  const optimizer::Guests& guests_;
  optimizer::Precedence no_precedence_;
  optimizer::Usher usher_;
  std::map<PodId, std::size_t> group_of_;
  std::vector<NodeId> gone_;
};

}  // namespace

std::vector<NodeId> stage(const optimizer::Setting& setting, const Ledger& ledger, Repacking& repacking) {
  Stager stager(setting, ledger, repacking);
  std::vector<NodeId> waiting = repacking.removed;
  while (std::optional<Repacking::Stage> next = stager.next(waiting)) {
    std::erase_if(waiting, [&](NodeId node) { return contains(next->nodes, node); });
    repacking.stages.push_back(std::move(*next));
  }
  return waiting;
}

}  // namespace sim::detail::disruption
