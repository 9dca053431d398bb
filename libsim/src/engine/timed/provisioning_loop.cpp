#include "sim/detail/karpenter/launch.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

/// A pod that stays Pending opens a batch this often.
constexpr Duration pod_recheck = std::chrono::seconds(10);
constexpr Duration launch_timeout = std::chrono::minutes(5);
constexpr Duration longest_retry = std::chrono::minutes(1);

}  // namespace

ProvisioningLoop::ProvisioningLoop(TimedRun& world)
    : world_(world), batch_end_(world.events, [this] { close_batch(); }), tick_(world.events, [this] { trigger(); }) {}

bool ProvisioningLoop::has_work() const { return world_.queue.has_refused() || world_.drains.any_forced(); }

void ProvisioningLoop::notice() {
  if (!world_.engine.runs_karpenter()) return;
  if (std::exchange(refusals_, world_.queue.refusals()) != refusals_) return trigger();
  if (!batch_ && !tick_.is_set() && !is_stalled() &&
      versions_ != std::pair(world_.cluster.version(), world_.offerings_version()) && has_work() &&
      !world_.awaits_nodes())
    tick_.set(tick_from(std::max(world_.now(), decided_at_ + pod_recheck), pod_recheck, decided_at_));
}

void ProvisioningLoop::trigger() {
  if (!world_.engine.runs_karpenter()) return;
  batch_ = {batch_ ? batch_->opened : world_.now(), world_.now()};
  batch_end_.set(world_.now() + std::min(world_.delays.batch_idle, world_.delays.batch_max));
}

void ProvisioningLoop::close_batch() {
  if (!batch_) return;
  const Duration end = std::min(batch_->touched + world_.delays.batch_idle, batch_->opened + world_.delays.batch_max);
  if (end > world_.now()) return batch_end_.set(end);
  batch_.reset();
  decide();
}

void ProvisioningLoop::decide() {
  world_.queue.catch_up();
  std::vector<PodId> pods = world_.queue.unschedulable();
  if (is_stalled()) {
    for (const PodId pod : stall_ ? pods : std::vector<PodId>{}) world_.pods.blame(pod, stall_);
    versions_.reset();
    return;
  }
  decided_at_ = world_.now();
  versions_ = {world_.cluster.version(), world_.offerings_version()};
  nominations_.clear();
  for (const PodId pod : pods) {
    NodeId& expected = world_.record.pods[pod].node;
    if (expected && world_.cluster[expected].node->group.empty()) expected = {};
  }
  std::vector<NodeId> leaving;
  for (const NodeId id : world_.cluster.nodes()) {
    if (world_.cluster[id].phase == NodePhase::Gone || !world_.cluster[id].leaving()) continue;
    leaving.push_back(id);
    world_.candidates.list_moving_pods(id, pods);
  }
  if (pods.empty()) return;
  std::ranges::sort(pods);
  world_.consult_karpenter(pods, leaving, [this](const karpenter::Provisioner& decision) { carry_out(decision); });
}

void ProvisioningLoop::carry_out(const karpenter::Provisioner& decision) {
  Pods& pods = world_.pods;
  std::vector<PodId> stuck = decision.unplaced();
  // Beside Cluster Autoscaler, a pod that Karpenter has no place for may well be one for a group.
  std::erase_if(stuck, [&](PodId pod) { return world_.groups.may_help(pod); });
  std::vector<PodId> misplaced;
  for (const auto& [pod, node] : decision.nominations()) {
    nominations_.emplace_back(pods.handle(pod), world_.nodes.handle(node));
    if (pods[pod].stage != PodStage::Pending) continue;
    world_.record.pods[pod].node = node;
    if (world_.nodes[node].join_failure) pods.blame(pod, world_.nodes[node].join_failure);
    if (world_.nodes[node].stage == NodeStage::Ready) misplaced.push_back(pod);
  }
  if (decision.new_node_claims().empty()) append(stuck, world_.queue.still_refused(misplaced));
  pods.diagnose(stuck);

  bool undoes = false;
  for (const karpenter::PlannedNodeClaim& node_claim : decision.new_node_claims()) {
    for (const PodId pod : node_claim.pods)
      undoes |= pods[pod].stage == PodStage::Pending && std::exchange(pods[pod].was_consolidated, false);
    order(node_claim, decision.requirements_of(node_claim));
  }
  if (undoes) world_.recorder.note_undone_scale_in();
}

std::vector<NodeId> ProvisioningLoop::nominated() const {
  std::vector<NodeId> nodes;
  for (const auto& [pod, node] : nominations_) {
    if (!world_.pods.find(pod) || !world_.nodes.find(node)) continue;
    const NodeId home = world_.cluster[pod.id].node;
    if (world_.pods[pod.id].stage != PodStage::Stopping && (!home || world_.cluster[home].leaving()))
      nodes.push_back(node.id);
  }
  return nodes;
}

void ProvisioningLoop::order(const karpenter::PlannedNodeClaim& node_claim, const Selector& requirements,
                             std::function<void(bool)> on_outcome) {
  const auto order = std::make_shared<Order>(
      Order{.pool = &node_claim.node_template->pool(),
            .table = &node_claim.node_template->table(),
            .requirements = requirements,
            .planned = map_to_vector(node_claim.pods, [&](PodId pod) { return world_.pods.handle(pod); }),
            .on_outcome = std::move(on_outcome),
            .created = world_.now()});
  if (const auto cause = karpenter::FleetRequest(node_claim, requirements)
                             .choose(!world_.snapshot.karpenter.best_effort_min_values, order->options)) {
    for (const PodId pod : node_claim.pods) world_.pods.blame(pod, std::make_shared<const Blame>(Blame{*cause}));
    if (order->on_outcome) order->on_outcome(false);
    return;
  }
  order->name = world_.next_node_name(*order->pool);
  world_.recorder.note(
      Happening::NodeRequested,
      fmt::format("from NodePool {} for {}", order->pool->name, counted(node_claim.pods.size(), "pod")),
      world_.recorder.text(order->name.str()));
  ++unlaunched_;
  world_.events.after(world_.sampler.draw(world_.delays.launch), [this, order] { launch(order); });
}

/// EC2 Fleet reports the offerings that it tried in vain, even if it then finds one.
void ProvisioningLoop::launch(const std::shared_ptr<Order>& order) {
  if (const auto denial = world_.cloud.why_it_is_denied(order->pool->name)) return retry(order, denial);
  TypeTable& table = *order->table;
  for (Offer& offer : order->options) offer.price = table.price(offer.type, table.markets()[offer.market]);
  const std::optional<Offer> granted = world_.ec2.launch(table, order->options);
  std::vector<std::tuple<Symbol, Symbol, std::size_t>> failed;
  for (auto offer = order->options.begin(); offer != order->options.end() && *offer != granted; ++offer)
    failed.emplace_back(table.markets()[offer->market].capacity_type, table.markets()[offer->market].zone, offer->type);
  avoid(failed);
  if (!granted) {
    const Offer& first = order->options.front();
    const Market& market = table.markets()[first.market];
    const std::string* fault = world_.cloud.shortage_of(table.type(first.type), market);
    note_failure(*order,
                 {cause_of(world_.ec2.denial(table, first.type, market), table.type(first.type), market,
                           "NodePool " + order->pool->name.str()),
                  fault != nullptr ? *fault : ""},
                 world_.now() + world_.delays.avoid_offering);
    return give_up(*order);
  }
  if (table.markets()[granted->market].reservation != nullptr) world_.outdate_survey();
  if (--unlaunched_ == 0) stall_.reset();
  const NodeId id = world_.nodes.add({.name = order->name});
  world_.nodes[id].planned = order->planned;
  world_.nodes[id].on_outcome = std::move(order->on_outcome);
  for (const Handle<PodId> pod : order->planned) nominations_.emplace_back(pod, world_.nodes.handle(id));
  world_.nodes.launch(
      id,
      karpenter::make_node(order->name, *order->pool, table, order->requirements, *granted,
                           world_.engine.observed_capacity(), world_.snapshot.symbols, world_.tie_breaker),
      {order->pool, &table, *granted, world_.now() + world_.delays.join_timeout});
}

/// For any error but a lack of capacity, it keeps the NodeClaim and tries the same again.
void ProvisioningLoop::retry(const std::shared_ptr<Order>& order, const std::shared_ptr<const Blame>& blame) {
  for (const PodId pod : stall_ ? std::vector<PodId>{} : world_.queue.unschedulable()) world_.pods.blame(pod, blame);
  stall_ = blame;
  note_failure(*order, *blame, world_.now() + longest_retry);
  const Duration next = world_.now() + std::exchange(order->backoff, std::min(2 * order->backoff, longest_retry));
  if (next < order->created + launch_timeout) return world_.events.at(next, [this, order] { launch(order); });
  world_.events.at(order->created + launch_timeout, [this, order] { give_up(*order); });
}

void ProvisioningLoop::give_up(Order& order) {
  if (--unlaunched_ == 0) stall_.reset();
  versions_.reset();
  if (order.on_outcome) order.on_outcome(false);
}

void ProvisioningLoop::note_failure(const Order& order, const Blame& blame, Duration until) {
  ++world_.recorder.counts.launch_failures;
  world_.recorder.note(Happening::LaunchFailed, blame.cause.message, world_.recorder.text(order.name.str()));
  world_.cloud.note_failure(blame, world_.pods.still_pending(order.planned), until);
}

void ProvisioningLoop::avoid_offering_of(NodeId id) {
  const disruption::Candidate& candidate = world_.candidates[id];
  if (candidate.pool == nullptr || candidate.type == nullptr) return;
  avoid({{value::spot, karpenter::NodeView(world_.cluster[id]).labels().get(label::zone),
          static_cast<std::size_t>(candidate.type - world_.catalog.types.data())}});
}

/// Each is a capacity type, a zone and a place in the catalog.
void ProvisioningLoop::avoid(const std::vector<std::tuple<Symbol, Symbol, std::size_t>>& offerings) {
  if (offerings.empty()) return;
  const std::size_t size = world_.catalog.types.size();
  for (const auto& [capacity_type, zone, type] : offerings) world_.ec2.avoided(capacity_type, zone, size).insert(type);
  world_.outdate_survey();
  world_.events.after(world_.delays.avoid_offering, [this, offerings, size] {
    for (const auto& [capacity_type, zone, type] : offerings) world_.ec2.avoided(capacity_type, zone, size).erase(type);
    world_.outdate_survey();
  });
}

}  // namespace sim::detail::timed
