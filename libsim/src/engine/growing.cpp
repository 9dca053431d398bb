// Carries out Cluster Autoscaler's scale-ups, with the groups' answers.

#include "control/cluster_autoscaler/loop.hpp"
#include "engine/rounds.hpp"

namespace sim::detail {

std::unique_ptr<autoscaler::Loop> Rounds::consult_autoscaler(std::vector<PodId> pods) {
  return std::make_unique<autoscaler::Loop>(cluster_, *groups_, *templates_, snapshot_.symbols, tie_breaker_,
                                            std::move(pods));
}

/// It makes one scale-up every ten seconds, so it has made them all before the first node is ready.
void Rounds::grow_groups(const std::vector<PodId>& pods, std::optional<int> last_round) {
  std::size_t nominated = 0;
  std::size_t launched = record_.launches.size();
  for (bool first = true; first || record_.rounds != last_round; first = false) {
    const auto loop = consult_autoscaler(pods);
    for (const auto& [pod, node] : loop->nominations()) {
      if (!record_.pods[pod].node) record_.pods[pod].node = node;
    }
    // A pod may miss the coming nodes only because its turn is before that of a pod that it needs. The real order
    // changes from loop to loop, so that does not go on for ever.
    if (record_.launches.size() > launched && loop->nominations().size() <= nominated) return;
    nominated = loop->nominations().size();
    launched = record_.launches.size();
    const std::vector<autoscaler::Increase> increases = loop->scale_up();
    if (increases.empty()) return;
    record_.rounds += first ? 0 : 1;
    ++scale_ups_;
    for (const autoscaler::Increase& increase : increases) grow(*increase.member, increase.pods);
  }
}

void Rounds::grow(autoscaler::GroupState& member, const std::vector<PodId>& planned) {
  if (!member.backoff) member.backoff = faults_.of_group(*member.group);
  if (member.backoff) return;
  const std::optional<Offer> offer = groups_->choose(member, ec2_, tie_breaker_);
  if (!offer) {
    member.backoff = groups_->why_no_launch(member, ec2_);
    return;
  }
  TypeTable& table = groups_->table(member);
  ec2_.launch(table, {&*offer, 1});
  std::vector<Offer> options = groups_->offers(member);
  std::erase_if(options, [&](const Offer& each) { return each.market != offer->market; });
  std::sort(options.begin(), options.end());
  Node node = groups_->make_node(member, *offer, next_node_name(member.pool));
  member.count(node, 1);
  ++member.target;
  add_launch({.pool = &member.pool,
              .table = &table,
              .offer = *offer,
              .options = std::move(options),
              .planned = planned,
              .by_group = true},
             std::move(node));
  record_.launches.back().estimate = (*templates_)[member].node.allocatable;
}

void Rounds::finish_upcoming_nodes() {
  for (const NodeId id : IdRange<NodeId>{snapshot_.nodes.size()}) {
    if (!autoscaler::is_upcoming(cluster_[id], snapshot_)) continue;
    auto node = std::make_shared<Node>(*cluster_[id].node);
    node->taints = autoscaler::lasting_taints(*node);
    node->ready = true;
    node->ready_since = {};
    cluster_.set_node(id, std::move(node), NodePhase::Joined);
  }
}

}  // namespace sim::detail
