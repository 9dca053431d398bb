
#include "analysis/explain/parts.hpp"

namespace sim::detail {
namespace {

/// The cluster without the pod, and without what the run did after placing it.
Cluster cluster_at_turn(Run& run, PodId pod) {
  Cluster cluster = run.cluster();
  const RunLog& record = run.view().log();
  const auto turn = std::ranges::find(record.placements, pod);
  std::vector<PodId> later(turn != record.placements.end() ? turn : record.placements.begin(), record.placements.end());
  later.push_back(pod);
  for (const PodId each : later) {
    if (cluster[each].node) cluster.unbind(each);
  }
  for (const ClaimId claim : cluster[pod].claims) {
    const ClaimState& state = cluster.storage()[claim];
    const bool made_for_it = state.claim != nullptr && state.claim->volume.empty() && state.users == 0 &&
                             state.storage_class != nullptr && state.storage_class->waits_for_consumer;
    if (made_for_it) cluster.storage().unbind(claim);
  }
  const Launch* own = launch_of(run.view(), run.cluster()[pod].node);
  for (const Launch& launch : record.launches) {
    const bool was_empty = cluster[launch.node].pods.empty() && !contains(launch.planned, pod);
    if (own != nullptr ? launch.round > own->round : was_empty)
      cluster.set_node(launch.node, cluster[launch.node].node, NodePhase::Gone);
  }
  return cluster;
}

std::string describe_ranking(const std::vector<PodStory::Score>& ranking, const std::string& own) {
  if (ranking.empty()) return "no node takes it";
  if (ranking.size() == 1)
    return ranking.front().node == own ? "that is the only node that takes it"
                                       : "only " + ranking.front().node + " takes it";
  const std::string count = fmt::format("{} nodes take it", ranking.size());
  const auto mine = std::ranges::find(ranking, own, &PodStory::Score::node);
  if (mine == ranking.end() || mine->total < ranking.front().total)
    return fmt::format("{}, and {} scores highest", count, ranking.front().node);
  const PodStory::Score& rival = ranking[mine == ranking.begin() ? 1 : 0];
  const std::int64_t lead = mine->total - rival.total;
  if (lead == 0) return fmt::format("{}, and that one ties with {} for the highest score", count, rival.node);
  return fmt::format(
      "{}; that one leads {} by {}, mostly for {}", count, rival.node, counted(static_cast<std::size_t>(lead), "point"),
      2 * (mine->resources - rival.resources) >= lead ? "free room, balance and images" : "spread and preferences");
}

}  // namespace

PodStory explain_pod(Run& run, PodId pod) {
  const bool placed = run.view().record(pod).phase == PodPhase::Bound;
  const NodeId node = node_of(run.view(), pod);
  PodStory result{.pod = run.cluster()[pod].pod->full_name(), .node = node ? run.cluster()[node].node->name.str() : ""};
  if (!node) {
    result.message = run.is_pending(pod) ? "It stays Pending." : "It has ended, or is no concern of these controllers.";
    return result;
  }
  const Cluster cluster = cluster_at_turn(run, pod);
  Domains domains(cluster);
  if (!claim_problem(cluster.storage(), cluster[pod])) result.funnel = filter_nodes(domains, pod).funnel(cluster);
  result.ranking = score_nodes(cluster, pod);

  const std::string summary = describe_ranking(result.ranking, result.node);
  result.message = placed ? fmt::format("It goes to {}: {}.", result.node, summary)
                          : fmt::format("It runs on {}. If it came now: {}.", result.node, summary);
  if (run.cluster()[node].phase == NodePhase::Launched)
    result.message = fmt::format("The autoscaler plans it for {}.", result.node);
  constexpr std::size_t shown = 4;
  for (std::size_t place = result.ranking.size(); place-- > shown;) {
    if (result.ranking[place].node != result.node)
      result.ranking.erase(result.ranking.begin() + static_cast<std::ptrdiff_t>(place));
  }
  return result;
}

}  // namespace sim::detail
