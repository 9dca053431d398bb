// Each action is checked as a plan of its own, on the cluster as the earlier ones have left it and with its pods
// evicted.

#include "sim/base/cron.hpp"

#include "analysis/check/world.hpp"

namespace sim::detail::checker {
namespace {

std::int64_t allowed_for(const NodePool& pool, const std::string& reason, std::int64_t nodes, Time now) {
  std::int64_t allowed = nodes;
  for (const NodeBudget& budget : pool.budgets) {
    const auto cron = Cron::parse(budget.schedule);
    const bool active = !cron || cron->fires_between(now - budget.duration.value_or(Duration{}), now);
    if (active && (budget.reasons.empty() || contains(budget.reasons, reason)))
      allowed = std::min(allowed, budget.nodes.of(nodes));
  }
  return allowed;
}

class ActionCheck {
 public:
  ActionCheck(World& world, const Action& action) : world_(world), snapshot_(world.snapshot), action_(action) {
    for (Pod& pod : snapshot_.pods) {
      if (!pod.finished) pods_[pod.full_name()] = &pod;
    }
    for (const Move& move : action.moves) moves_[move.pod.name] = move.node;
    for (const NewNode& node : action.new_nodes) {
      for (const PodRef& pod : node.pods) moves_.try_emplace(pod.name, node.name);
    }
  }

  void run(const Catalog& catalog, const Options& options) {
    check_budgets();
    for (const PricedNode& node : action_.remove) remove(node.name);
    const Plan plan = to_plan();
    build_fleet(world_, catalog, options, plan);
    seat_pods(world_, plan);
    check_nodes(world_);
    check_volumes(world_);
    check_topology(world_);
    keep_outcome();
  }

 private:
  [[nodiscard]] const NodeClaim* claim_of(const Node& node) const {
    return find_if(snapshot_.node_claims,
                   [&](const NodeClaim& claim) { return claim.provider_id == node.provider_id; });
  }

  [[nodiscard]] bool is_leaving(const Node& node) const {
    return node.terminating || (claim_of(node) != nullptr && claim_of(node)->terminating);
  }

  void check_budgets() {
    std::vector<std::string> reasons{"Empty", "Drifted", "Underutilized"};  // any, unless the action says which
    if (action_.kind == ActionKind::Empty) reasons = {"Empty"};
    if (action_.kind == ActionKind::Drift) reasons = {"Drifted"};
    if (action_.kind == ActionKind::MultiNode || action_.kind == ActionKind::SingleNode) reasons = {"Underutilized"};
    for (const NodePool& pool : snapshot_.pools) {
      std::int64_t nodes = 0;
      std::int64_t removed = 0;
      for (const Node& node : snapshot_.nodes) {
        if (node.labels.get(label::pool) != pool.name) continue;
        ++nodes;
        removed += find_named(action_.remove, node.name.text()) != nullptr && !is_leaving(node) ? 1 : 0;
      }
      if (std::ranges::all_of(reasons, [&](const std::string& reason) {
            return removed > allowed_for(pool, reason, nodes, snapshot_.now);
          }))
        world_.object(
            "Budget", "", "",
            fmt::format("it removes {} nodes of NodePool {} at once, which its budgets forbid", removed, pool.name));
    }
  }

  void check_eviction(const Pod& pod) {
    if (pod.do_not_disrupt && (!pod.started || snapshot_.now - *pod.started < *pod.do_not_disrupt))
      world_.object("Blocked", pod.full_name(), pod.node.str(), "it has the annotation karpenter.sh/do-not-disrupt");
    const auto stays_to_the_end = [](const Toleration& each) {
      return each.key.empty() || each.key.text() == "karpenter.sh/disrupted";
    };
    if (std::ranges::any_of(pod.spec->tolerations, stays_to_the_end) || pod.owner.kind == WorkloadKind::Node) return;
    for (const DisruptionBudget& budget : snapshot_.disruption_budgets) {
      if (budget.ns == pod.ns && budget.selector && budget.selector->matches(pod.labels) &&
          budget.disruptions_allowed == 0 && !(budget.evicts_unhealthy && pod.unready))
        world_.object("Blocked", pod.full_name(), pod.node.str(),
                      fmt::format("PodDisruptionBudget {} allows no eviction", budget.name));
    }
  }

  void check_shrinking(const NodeGroup& group, const Node& node) {
    if (!group.autoscaled || node.scale_down_disabled)
      world_.object("Blocked", "", node.name.str(),
                    "nothing scales its group, or it has the annotation scale-down-disabled");
    if (std::ranges::count(snapshot_.nodes, group.name, &Node::group) <= group.min_size)
      world_.object("Budget", "", node.name.str(), fmt::format("it takes node group {} below its minimum", group.name));
    for (const auto& [name, pod] : pods_) {
      const bool is_exempt = pod->owner.kind == WorkloadKind::DaemonSet || pod->ns.text() == "kube-system";
      if (pod->node == node.name && pod->active() && !is_exempt &&
          !pod->safe_to_evict.value_or(pod->owner.kind != WorkloadKind::None))
        world_.object("Blocked", name, node.name.str(), "it has no controller, or is not safe to evict");
    }
  }

  void remove(const std::string& name) {
    const auto is_it = [&](const auto& each) { return each.name.text() == name; };
    const Node* node = find_if(snapshot_.nodes, is_it);
    if (node == nullptr) {
      if (std::erase_if(snapshot_.node_claims, is_it) == 0) world_.object("Node", "", name, "that node does not exist");
      return;
    }
    const NodeClaim* claim = claim_of(*node);
    const bool forced =
        is_leaving(*node) || (action_.kind == ActionKind::Drift && claim != nullptr && claim->has_grace_period);
    const NodeGroup* group = find_named(snapshot_.node_groups, node->group);
    if (group != nullptr) check_shrinking(*group, *node);
    if (group == nullptr && !is_leaving(*node) && (node->do_not_disrupt || !node->labels.contains(label::pool)))
      world_.object("Blocked", "", name,
                    "it is not Karpenter's to remove, or has the annotation karpenter.sh/do-not-disrupt");
    for (const auto& [pod_name, pod] : pods_) {
      if (pod->node != node->name) continue;
      if (group == nullptr && !forced && pod->active()) check_eviction(*pod);
      pod->finished = !moves_.contains(pod_name);
      const bool ends_with_it = pod->terminating ||
                                contains(std::array{WorkloadKind::DaemonSet, WorkloadKind::Node}, pod->owner.kind) ||
                                (forced && pod->owner.kind == WorkloadKind::None);
      if (pod->finished && !ends_with_it)
        world_.object("Missing", pod_name, name,
                      "its node is removed, and the action neither moves it nor leaves it pending");
    }
    for (CapacityReservation& held : snapshot_.account.reservations)
      held.available += held.id == node->labels.get(label::reservation_id) ? 1 : 0;
    std::erase_if(snapshot_.node_claims, [&](const NodeClaim& each) { return each.provider_id == node->provider_id; });
    std::erase_if(snapshot_.nodes, is_it);
  }

  Plan to_plan() {
    Plan plan{.new_nodes = action_.new_nodes};
    for (NewNode& node : plan.new_nodes) {
      node.pods.clear();
      plan.added_cost += node.price;
    }
    for (const auto& [name, target] : moves_) {
      if (const auto found = pods_.find(name); found != pods_.end()) {
        Pod& pod = *found->second;
        if (find_named(snapshot_.nodes, pod.node) != nullptr)
          world_.evicted.push_back(&pod);  // preempted, at some time
        pod.node = pod.nominated_node = {};
        pod.unschedulable = true;
      }
      if (NewNode* node = find_named(plan.new_nodes, target)) {
        node->pods.push_back({name});
      } else if (!target.empty()) {
        plan.placements.push_back({{name}, target});
      }
    }
    for (const auto& [name, pod] : pods_) {
      const bool waits = pod->node.empty() && pod->active() && !pod->fargate &&
                         pod->owner.kind != WorkloadKind::DaemonSet &&
                         (snapshot_.scheduler.serves(*pod->spec) || pod->unschedulable);
      if (waits && (!moves_.contains(name) || moves_[name].empty())) plan.pending.push_back({{name}});
    }
    return plan;
  }

  /// Makes the snapshot what the action leaves.
  void keep_outcome() {
    std::vector<Pod> daemons;
    std::vector<Node> nodes;
    for (const Host& host : world_.hosts) {
      Node& node = nodes.emplace_back(host.node);
      if (host.round > 0) node.provider_id = node.name.str();
      if (const NodeClaim* claim = find_named(snapshot_.node_claims, node.name);
          claim != nullptr && node.provider_id.empty())
        node.provider_id = claim->provider_id;
      for (CapacityReservation& held : snapshot_.account.reservations)
        held.available -= host.round > 0 && held.id == node.labels.get(label::reservation_id) ? 1 : 0;
      for (const Guest* guest : host.guests) {
        if (guest->planned) {
          pods_.at(guest->pod->full_name())->node = node.name;
        } else if (guest->pod->node.empty()) {
          daemons.push_back(*guest->pod);
          daemons.back().name += "-" + node.name.str();
          daemons.back().node = node.name;
        }
      }
    }
    snapshot_.nodes = std::move(nodes);
    append(snapshot_.pods, daemons);
    snapshot_.account.subnets.clear();  // what a removed node gives back is not known here
  }

  World& world_;
  Snapshot& snapshot_;
  const Action& action_;
  std::map<std::string, Pod*> pods_;
  std::map<std::string, std::string> moves_;
};

}  // namespace

void check_action(World& world, const Catalog& catalog, const Options& options, const Action& action) {
  ActionCheck(world, action).run(catalog, options);
}

}  // namespace sim::detail::checker
