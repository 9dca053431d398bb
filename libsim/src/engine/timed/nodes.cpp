#include "sim/detail/karpenter/node_view.hpp"
#include "sim/detail/workloads/templates.hpp"

#include "engine/amounts.hpp"
#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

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
  set_expiry(id, state.claim != nullptr ? state.claim->created : state.node->created);
  if (state.leaving()) return later(id, {}, [this, id] { run_.drains.begin(id, {Removal::Deleted}); });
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
  const std::optional<HourlyPrice> price = run_.candidates[id].price;
  if (!price)
    world_.warnings().add("nodes that the catalog has no price for count as free", "Node " + state.node->name.str());
  const Resources allocatable = launched ? world_.when_ready(id).allocatable : view.allocatable();
  (*this)[id].bill = recorder_.open_bill({.name = state.node->name.str(),
                                          .pool = labels.get(label::pool, state.node->group).str(),
                                          .instance_type = labels.get(label::instance_type).str(),
                                          .zone = labels.get(label::zone).str(),
                                          .capacity_type = capacity_type_of(labels).str(),
                                          .price = price.value_or(HourlyPrice{}),
                                          .launched = launched,
                                          .allocatable = to_amounts(allocatable)},
                                         allocatable);
  run_.cloud.note_instance(id);
}

/// A node that the snapshot shows past its pool's `expireAfter` must have been made under another setting.
void Nodes::set_expiry(NodeId id, Time created) {
  const NodePool* pool = run_.candidates[id].pool;
  if (pool == nullptr || !pool->expire_after || !world_.runs_karpenter()) return;
  const Duration left = *pool->expire_after - (created == Time{} ? Duration{} : snapshot_.now - created);
  if (left >= Duration{}) later(id, left, [this, id] { run_.drains.force(id, {Removal::Expired}); });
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

  Resources requested = workloads::daemon_requests(world_.population().daemons, *cluster_[id].node);
  for (const Handle<PodId> pod : life.planned) {
    if (world_.find(pod)) requested += cluster_.shape_of(pod.id).requests;
  }
  Replay::Node& bill = recorder_.bill(life.bill.value_or(0));
  bill.requested = to_amounts(requested);
  recorder_.note(Happening::NodeLaunched,
                 fmt::format("{} {} in {} at ${:.4f}/h, for {} cpu and {}", bill.instance_type, bill.capacity_type,
                             bill.zone, bill.price.usd(), format_millis(requested.cpu),
                             counted(static_cast<std::size_t>(requested.pods), "pod")),
                 life.name);
  if (!join_failure) return later(id, run_.sampler.draw(delays_.registration), [this, id] { register_node(id); });
  for (const PodId pod : still_pending(life.planned)) run_.pods.blame(pod, *join_failure);
  life.join_failure = std::move(join_failure);
  later(id, gives_up_at - now(), [this, id] { remove(id, {Removal::NeverJoined}); });
}

void Nodes::register_node(NodeId id) {
  if (world_[id].is_lost) return;
  world_.register_node(id);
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
  world_.mark_ready(id, snapshot_.now);
  life.last_pod_event = now();
  recorder_.bill(life.bill.value_or(0)).ready = now();
  recorder_.note(Happening::NodeReady, "", life.name);
  for (const PodId pod : cluster_[id].pods) run_.pods.try_to_start(pod);
  run_.controllers.sync_daemon_pods(id);
  watch_for_refusal(id);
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

void Nodes::remove(NodeId id, Eviction eviction) {
  NodeLife& life = (*this)[id];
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
    const std::optional<Duration> launched = recorder_.bill(*life.bill).launched;
    short_lived_ += launched && now() - *launched < std::chrono::seconds(1) ? 1 : 0;
    run_.cloud.forget_instance(id);
    recorder_.close_bill(*life.bill, to_string(eviction.reason));
    recorder_.note(Happening::NodeRemoved, to_string(eviction.reason), life.name);
    run_.note_activity(now());
  }
  world_.terminate(id);
  world_.recycle(id);
  life = {};
}

}  // namespace sim::detail::timed
