#include "sim/detail/karpenter/node_view.hpp"
#include "sim/detail/workloads/templates.hpp"

#include "engine/amounts.hpp"
#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

namespace {

/// How long Karpenter's node repair bears with a node that is not Ready.
constexpr Duration time_to_repair = std::chrono::minutes(30);

}  // namespace

bool Nodes::any_starting() const {
  for (const NodeId id : cluster_.nodes()) {
    if (world_[id].is_starting) return true;
  }
  return false;
}

void Nodes::adopt() {
  for (const NodeId id : cluster_.nodes()) {
    if (cluster_[id].phase != NodePhase::Gone) adopt(id);
  }
}

void Nodes::adopt(NodeId id) {
  const NodeState& state = cluster_[id];
  (*this)[id].name = recorder_.new_text(state.node->name.str());
  open_bill(id, std::nullopt);
  if (const auto& drift = run_.candidates[id].drift; drift && world_.runs_karpenter()) note_outdated(id, *drift);
  set_expiry(id, state.claim != nullptr ? state.claim->created : state.node->created);
  if (state.leaving()) return later(id, {}, [this, id] { run_.drains.begin(id, {Removal::Deleted}); });
  if (!state.node->ready && state.phase == NodePhase::Joined && run_.candidates[id].pool != nullptr &&
      snapshot_.karpenter.node_repair) {
    const Time since = state.node->ready_since != Time{} ? state.node->ready_since : snapshot_.now;
    later(id, since + time_to_repair - snapshot_.now, [this, id] { repair(id); });
  }
  if (!world_[id].is_starting) return;
  const Duration registration = state.phase == NodePhase::Joined ? Duration{} : run_.sampler.draw(delays_.registration);
  later(id, registration + time_to_ready(), [this, id] {
    if (!(*this)[id].drain) become_ready(id);
  });
}

void Nodes::open_bill(NodeId id, std::optional<Duration> launched) {
  const NodeState& state = cluster_[id];
  const karpenter::NodeView view(state);
  const Labels& labels = view.labels();
  const Charges charges = world_.charges_of(id);
  const Resources allocatable = launched ? world_.when_ready(id).allocatable : view.allocatable();
  (*this)[id].bill = recorder_.open_bill({.name = state.node->name.str(),
                                          .pool = labels.get(label::pool, state.node->group).str(),
                                          .instance_type = labels.get(label::instance_type).str(),
                                          .zone = labels.get(label::zone).str(),
                                          .capacity_type = capacity_type_of(labels).str(),
                                          .price = charges.bill.instances,
                                          .launched = launched,
                                          .allocatable = to_amounts(allocatable)},
                                         allocatable, charges);
  run_.cloud.note_instance(id);
}

/// A NodeClaim keeps the `expireAfter` that it was made with. Where the inputs do not show that, the pool's stands in,
/// unless the node is past it: it must then have been made under another setting.
void Nodes::set_expiry(NodeId id, Time created) {
  const NodePool* pool = run_.candidates[id].pool;
  if (pool == nullptr || !world_.runs_karpenter()) return;
  const std::optional<Duration> own = cluster_[id].claim != nullptr ? cluster_[id].claim->expire_after : std::nullopt;
  const Duration life = own.value_or(pool->expire_after.value_or(Duration::max()));
  if (life == Duration::max()) return;
  const Duration left = life - (created == Time{} ? Duration{} : snapshot_.now - created);
  if (own || left >= Duration{}) later(id, left, [this, id] { run_.drains.begin(id, {Removal::Expired}); });
}

/// Karpenter replaces the node without a drain, unless more than a fifth of its pool's nodes are not Ready.
void Nodes::repair(NodeId id) {
  if (cluster_[id].node->ready) return;
  std::int64_t nodes = 0;
  std::int64_t unready = 0;
  for (const NodeId other : cluster_.nodes()) {
    if (cluster_[other].phase != NodePhase::Joined || run_.candidates[other].pool != run_.candidates[id].pool) continue;
    ++nodes;
    unready += cluster_[other].node->ready ? 0 : 1;
  }
  if (unready <= CountOrPercent{20, true}.of(nodes)) return remove(id, {Removal::Unhealthy});
  later(id, std::chrono::minutes(5), [this, id] { repair(id); });
}

NodeLife& Nodes::add(NodeId id) {
  if (id.index() == lives_.size()) lives_.emplace_back();
  run_.candidates.reopen(id, now());
  return (*this)[id] = {.name = recorder_.text(cluster_[id].node->name.text())};
}

void Nodes::start(NodeId id, std::optional<Failure> join_failure, Duration gives_up_at) {
  NodeLife& life = (*this)[id];
  world_.boot(id);
  run_.candidates.reopen(id, now());
  open_bill(id, now());
  set_expiry(id, snapshot_.now);
  run_.note_activity(now());
  run_.disruption.note_change();

  Resources requested = workloads::daemon_requests(world_.population().daemons, *cluster_[id].node);
  for (const Handle<PodId> pod : life.planned) {
    if (world_.find(pod)) requested += cluster_.shape_of(pod.id).requests;
  }
  Replay::Node& bill = recorder_.bill(life.bill.value_or(0));
  bill.requested = to_amounts(requested);
  recorder_.note(Happening::NodeLaunched,
                 fmt::format("{} {} in {} at {}/h, for {} cpu and {}", bill.instance_type, bill.capacity_type,
                             bill.zone, run_.catalog.price_source.currency.amount(bill.price.usd(), 4),
                             format_millis(requested.cpu), counted(static_cast<std::size_t>(requested.pods), "pod")),
                 life.name);
  // Instances that are launched together never join at the very same moment, and kube-scheduler fills the first.
  const Duration registration = run_.sampler.draw(delays_.registration) + jitter(std::chrono::milliseconds(500));
  if (!join_failure) return later(id, registration, [this, id] { register_node(id); });
  for (const PodId pod : still_pending(life.planned)) run_.pods.blame(pod, *join_failure);
  life.join_failure = std::move(join_failure);
  later(id, gives_up_at - now(), [this, id] { remove(id, {Removal::NeverJoined}); });
}

void Nodes::register_node(NodeId id) {
  if (world_[id].is_lost) return;
  world_.register_node(id);
  run_.queue.note_new_node();
  recorder_.note(Happening::NodeRegistered, "", (*this)[id].name);
  run_.controllers.sync_daemon_pods(id);
  later(id, time_to_ready(), [this, id] { become_ready(id); });
}

Duration Nodes::time_to_ready() {
  if (delays_.ready) return run_.sampler.draw(*delays_.ready);
  if (!world_.tie_breaker().seeded()) return Delays::usual_ready;
  return run_.sampler.draw({{Delays::usual_ready, std::chrono::seconds(15)}, Delay::Law::Uniform});
}

void Nodes::become_ready(NodeId id) {
  if (world_[id].is_lost) return;
  NodeLife& life = (*this)[id];
  const bool is_karpenters = cluster_[id].claim != nullptr;
  world_.mark_ready(id, snapshot_.now, is_karpenters ? World::Initialized::Later : World::Initialized::AtOnce);
  run_.queue.note_new_node();
  recorder_.bill(life.bill.value_or(0)).ready = now();
  recorder_.note(Happening::NodeReady, "", life.name);
  for (const PodId pod : cluster_[id].pods) run_.pods.try_to_start(pod);
  run_.controllers.sync_daemon_pods(id);
  watch_for_refusal(id);
  if (!is_karpenters) return finish_starting(id);
  // The node controller takes the last of its taints off at one of its checks, which are five seconds apart.
  const Duration usual = std::chrono::seconds(1) + jitter(std::chrono::seconds(4));
  later(id, delays_.initialization ? run_.sampler.draw(*delays_.initialization) : usual, [this, id] {
    world_.mark_initialized(id);
    finish_starting(id);
  });
}

void Nodes::finish_starting(NodeId id) {
  NodeLife& life = (*this)[id];
  life.initialized_at = now();
  run_.disruption.note_change();
  if (const auto report = std::exchange(life.on_outcome, {})) report(true);
}

/// Notes a loop if a new node gets no pod though those that it was launched for still wait. It looks a little later,
/// since nodes that were asked for together may be Ready seconds apart, and a spread may need them all.
void Nodes::watch_for_refusal(NodeId id) {
  const auto check = [this, node = world_.handle(id)] {
    if (!world_.find(node)) return;
    const std::vector<PodId> waiting = still_pending(std::exchange((*this)[node.id].planned, {}));
    const auto is_daemon = [&](PodId pod) { return cluster_[pod].is_daemon; };
    if (waiting.empty() || !std::ranges::all_of(cluster_[node.id].pods, is_daemon)) return;
    recorder_.note_loop("kube-scheduler refuses it to the pods that it was launched for", (*this)[node.id].name);
  };
  events_.at(now() + std::chrono::seconds(10), check, EventQueue::Lane::Turn);
}

void Nodes::lose(NodeId id, Eviction eviction) {
  if (world_[id].is_lost) return;
  run_.pods.lose_with(id);
  later(id, run_.sampler.draw(delays_.lost_node), [this, id, eviction] { remove(id, eviction); });
}

void Nodes::note_outdated(NodeId id, const std::string& cause) {
  const auto bill = (*this)[id].bill;
  if (!bill || is_outdated(id)) return;
  recorder_.bill(*bill).outdated_by = cause;
  recorder_.bill(*bill).outdated_at = now();
}

bool Nodes::is_outdated(NodeId id) {
  const auto bill = (*this)[id].bill;
  return bill && !recorder_.bill(*bill).outdated_by.empty();
}

void Nodes::note_departure(NodeId id) {
  const auto bill = (*this)[id].bill;
  const std::optional<Duration> launched = bill ? recorder_.bill(*bill).launched : std::nullopt;
  short_lived_ += launched && now() - *launched < std::chrono::seconds(1) ? 1 : 0;
}

void Nodes::remove(NodeId id, Eviction eviction) {
  NodeLife& life = (*this)[id];
  if (std::ranges::any_of(cluster_[id].pods,
                          [&](PodId pod) { return disruption::stays_to_the_end(*cluster_[pod].pod); }))
    run_.disruption.note_orphaned_pods();
  std::vector<PodId> pods = cluster_[id].pods;
  append(pods, world_[id].daemon_pods);
  sort_unique(pods);
  for (const PodId pod : pods) {
    run_.pods.evict(pod, eviction);
    run_.pods.remove(pod);
  }
  for (const PodId pod : still_pending(life.planned)) world_.nominate(pod, {});
  if (const auto report = std::exchange(life.on_outcome, {})) report(false);
  run_.groups.release(id);
  if (life.bill) {
    if (!life.drain) note_departure(id);
    run_.cloud.forget_instance(id);
    recorder_.close_bill(*life.bill, to_string(eviction.reason));
    recorder_.note(Happening::NodeRemoved, to_string(eviction.reason), life.name);
    is_outdated(id) ? run_.note_roll(now()) : run_.note_activity(now());
  }
  run_.disruption.note_change();
  world_.terminate(id);
  world_.recycle(id);
  life = {};
}

}  // namespace sim::detail::timed
