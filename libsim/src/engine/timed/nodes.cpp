#include "sim/detail/karpenter/launch.hpp"

#include "control/cluster_autoscaler/loop.hpp"
#include "engine/amounts.hpp"
#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

constexpr Taint not_ready{value::not_ready_taint, {}, TaintEffect::NoSchedule};
/// Kubernetes itself supports 5,000.
constexpr std::size_t most_nodes = 50'000;

}  // namespace

Nodes::Nodes(TimedRun& world) : world_(world), lives_(world.cluster.nodes().count) {}

const NodeState& Nodes::state_of(NodeId id) const { return world_.cluster[id]; }

void Nodes::set(NodeId id, std::shared_ptr<const Node> node, NodePhase phase) {
  world_.cluster.set_node(id, std::move(node), phase);
}

void Nodes::later(NodeId id, Duration delay, EventQueue::Task task) {
  world_.events.after(delay, [this, node = handle(id), work = std::move(task)] {
    if (find(node)) work();
  });
}

bool Nodes::any_starting() const {
  return std::ranges::any_of(
      lives_, [](const NodeLife& life) { return life.stage != NodeStage::Vacant && life.stage < NodeStage::Ready; });
}

void Nodes::adopt() {
  for (const NodeId id : world_.cluster.nodes()) {
    if (state_of(id).phase != NodePhase::Gone) adopt(id);
  }
}

void Nodes::adopt(NodeId id) {
  const NodeState& state = state_of(id);
  NodeLife& life = (*this)[id];
  life.name = world_.recorder.new_text(state.node->name.str());
  life.member = world_.engine.groups().of(state.node->group);
  life.stage = NodeStage::Ready;
  open_bill(id, std::nullopt);
  set_expiry(id, state.claim != nullptr ? state.claim->created : state.node->created);
  if (state.leaving()) return later(id, {}, [this, id] { world_.drains.begin(id, {"Deleted"}); });

  const bool is_upcoming = autoscaler::is_upcoming(state, world_.snapshot);
  if (!is_upcoming && karpenter::NodeView(state).initialized()) return;
  const bool has_joined = state.phase == NodePhase::Joined;
  life.stage = has_joined ? NodeStage::Registered : NodeStage::Launched;
  const Duration registration = has_joined ? Duration{} : world_.sampler.draw(world_.delays.registration);
  later(id, registration + time_to_ready(), [this, id, is_upcoming] {
    if ((*this)[id].stage == NodeStage::Lost || (*this)[id].drain) return;
    Node node = is_upcoming ? *state_of(id).node : karpenter::finish_starting(state_of(id));
    if (is_upcoming) node.taints = autoscaler::lasting_taints(node);
    become_ready(id, std::move(node));
  });
}

void Nodes::open_bill(NodeId id, std::optional<Duration> launched) {
  const NodeState& state = state_of(id);
  const karpenter::NodeView view(state);
  const Labels& labels = view.labels();
  const std::optional<HourlyPrice> price = world_.candidates[id].price;
  if (!price)
    world_.warnings.add("nodes that the catalog has no price for count as free", "Node " + state.node->name.str());
  (*this)[id].bill = world_.recorder.open_bill({.name = state.node->name.str(),
                                                .pool = labels.get(label::pool, state.node->group).str(),
                                                .instance_type = labels.get(label::instance_type).str(),
                                                .zone = labels.get(label::zone).str(),
                                                .capacity_type = capacity_type_of(labels).str(),
                                                .price = price.value_or(HourlyPrice{}),
                                                .launched = launched,
                                                .allocatable = to_amounts(view.allocatable())},
                                               view.allocatable());
  world_.cloud.note_instance(id);
}

/// A node that the snapshot shows past its pool's `expireAfter` must have been made with another.
void Nodes::set_expiry(NodeId id, Time created) {
  const NodePool* pool = world_.candidates[id].pool;
  if (pool == nullptr || !pool->expire_after || !world_.engine.runs_karpenter()) return;
  const Duration left = *pool->expire_after - (created == Time{} ? Duration{} : world_.snapshot.now - created);
  if (left >= Duration{}) later(id, left, [this, id] { world_.drains.force(id, {"Expired"}); });
}

NodeId Nodes::add(Node node) {
  const NodeId vacant = vacant_.empty() ? NodeId{} : vacant_.back();
  if (vacant) {
    vacant_.pop_back();
  } else if (lives_.size() >= most_nodes) {
    throw InputError(
        fmt::format("the scenario comes to more than {} nodes at once, which is the limit; see whether `provsim "
                    "predict` reports a loop",
                    most_nodes));
  }
  NodeLife& life = vacant ? (*this)[vacant] : lives_.emplace_back();
  node.created = world_.snapshot.now;
  const Recorder::Text name = world_.recorder.text(node.name.str());
  const NodeId id = world_.cluster.add_node(std::make_shared<const Node>(std::move(node)), NodePhase::Launched, vacant);
  life = {.serial = life.serial, .stage = NodeStage::Requested, .name = name};
  world_.candidates.reopen(id, world_.now());
  return id;
}

void Nodes::launch(NodeId id, Node node, const Grant& grant) {
  NodeLife& life = (*this)[id];
  const TypeTable& table = *grant.table;
  node.created = world_.snapshot.now;
  if (node.group.empty()) {
    life.claim = std::make_unique<NodeClaim>(NodeClaim{.name = node.name,
                                                       .node_class = grant.pool->node_class,
                                                       .provider_id = node.provider_id,
                                                       .labels = node.labels,
                                                       .taints = node.taints,
                                                       .capacity = table.capacity(grant.offer.type),
                                                       .allocatable = table.allocatable(grant.offer.type),
                                                       .has_grace_period = grant.pool->grace_period.has_value(),
                                                       .created = node.created});
    world_.cluster.set_claim(id, life.claim.get());
  }
  Resources requested;
  for (const PodId pod : world_.pods.all_found(life.planned)) requested += world_.cluster.shape_of(pod).requests;
  for (const Pod& daemon : world_.population.daemons) {
    if (workloads::daemon_belongs_on(daemon, node)) requested += requests_of(*daemon.spec);
  }
  const auto real = std::make_shared<const Node>(std::move(node));
  set(id, real, NodePhase::Launched);
  life.stage = NodeStage::Launched;
  world_.ec2.attach(id, table, grant.offer);
  world_.candidates.reopen(id, world_.now());
  open_bill(id, world_.now());
  set_expiry(id, world_.snapshot.now);
  world_.note_activity(world_.now());
  // Until it registers, Karpenter has only its own estimate.
  if (life.claim) amend(id, [](Node& unseen) { unseen.capacity = unseen.allocatable = {}; });

  Replay::Node& bill = world_.recorder.bill(life.bill.value_or(0));
  bill.requested = to_amounts(requested);
  world_.recorder.note(Happening::NodeLaunched,
                       fmt::format("{} {} in {} at ${:.4f}/h, for {} cpu and {}", bill.instance_type,
                                   bill.capacity_type, bill.zone, bill.price.usd(), format_millis(requested.cpu),
                                   counted(static_cast<std::size_t>(requested.pods), "pod")),
                       life.name);
  life.join_failure = world_.cloud.why_it_never_joins(grant.pool->name);
  if (!life.join_failure)
    return later(id, world_.sampler.draw(world_.delays.registration),
                 [this, id, grant, real] { join(id, grant, *real); });
  for (const PodId pod : world_.pods.still_pending(life.planned)) world_.pods.blame(pod, life.join_failure);
  later(id, grant.gives_up_at - world_.now(), [this, id] { remove(id, {"NeverJoined"}); });
}

void Nodes::join(NodeId id, const Grant& grant, const Node& real) {
  NodeLife& life = (*this)[id];
  if (life.stage != NodeStage::Launched) return;
  auto node = std::make_shared<Node>(*state_of(id).node);
  std::tie(node->capacity, node->allocatable) = std::tie(real.capacity, real.allocatable);
  node->ready = false;
  node->taints.push_back(not_ready);
  node->labels.erase(label::initialized);
  if (life.claim && world_.instance_types.learn(*grant.table, grant.offer.type, node->capacity.memory))
    world_.outdate_survey();
  set(id, std::move(node), NodePhase::Joined);
  life.stage = NodeStage::Registered;
  world_.recorder.note(Happening::NodeRegistered, "", life.name);
  world_.controllers.sync_daemon_pods(id);
  later(id, time_to_ready(), [this, id] {
    if ((*this)[id].stage != NodeStage::Registered) return;
    Node ready = *state_of(id).node;
    std::erase(ready.taints, not_ready);
    if ((*this)[id].claim) ready.labels[label::initialized] = value::yes;
    become_ready(id, std::move(ready));
  });
}

Duration Nodes::time_to_ready() {
  using std::chrono::seconds;
  const Delay measured =
      world_.tie_breaker.seeded() ? Delay{{seconds(11), seconds(15)}, Delay::Law::Uniform} : Delay::of_seconds(11);
  return world_.sampler.draw(world_.delays.ready.value_or(measured));
}

void Nodes::become_ready(NodeId id, Node node) {
  NodeLife& life = (*this)[id];
  node.ready = true;
  node.upcoming = false;
  node.ready_since = world_.snapshot.now;
  set(id, std::make_shared<const Node>(std::move(node)), NodePhase::Joined);
  life.stage = NodeStage::Ready;
  life.last_pod_event = world_.now();
  world_.recorder.bill(life.bill.value_or(0)).ready = world_.now();
  world_.recorder.note(Happening::NodeReady, "", life.name);
  for (const PodId pod : state_of(id).pods) world_.pods.try_to_start(pod);
  world_.controllers.sync_daemon_pods(id);
  watch_for_refusal(id);
  if (const auto report = std::exchange(life.on_outcome, {})) report(true);
}

/// Once kube-scheduler has had its turn.
void Nodes::watch_for_refusal(NodeId id) {
  const auto check = [this, node = handle(id)] {
    if (!find(node) || world_.awaits_nodes()) return;
    const std::vector<PodId> waiting = world_.pods.still_pending(std::exchange((*this)[node.id].planned, {}));
    const auto is_daemon = [&](PodId pod) { return world_.cluster[pod].is_daemon; };
    if (waiting.empty() || !std::ranges::all_of(state_of(node.id).pods, is_daemon)) return;
    world_.recorder.note_loop("kube-scheduler refuses it to the pods that it was launched for", (*this)[node.id].name);
  };
  // Nodes that were asked for together may be Ready seconds apart, and a spread may need them all.
  world_.events.at(world_.now() + std::chrono::seconds(world_.is_undisturbed() ? 0 : 10), check,
                   EventQueue::Lane::Turn);
}

void Nodes::lose(NodeId id, const Pods::Reason& reason) {
  NodeLife& life = (*this)[id];
  if (life.stage == NodeStage::Lost) return;
  life.stage = NodeStage::Lost;
  amend(id, [](Node& node) {
    node.ready = false;
    node.created = {};  // so that it does not pass for one that is starting
    node.taints.push_back({value::unreachable_taint, {}, TaintEffect::NoSchedule});
  });
  for (const PodId pod : state_of(id).pods) world_.pods.lose(pod);
  later(id, world_.sampler.draw(world_.delays.lost_node), [this, id, reason] { remove(id, reason); });
}

void Nodes::remove(NodeId id, const Pods::Reason& reason) {
  NodeLife& life = (*this)[id];
  const NodeState& state = state_of(id);
  life.stage = NodeStage::Vacant;
  std::vector<PodId> pods = state.pods;
  append(pods, life.daemons);
  sort_unique(pods);
  for (const PodId pod : pods) {
    world_.pods.evict(pod, reason);
    world_.pods.remove(pod);
  }
  for (const PodId pod : world_.pods.still_pending(life.planned)) world_.record.pods[pod].node = {};
  if (const auto report = std::exchange(life.on_outcome, {})) report(false);
  world_.groups.release(id);
  if (life.bill) {
    world_.cloud.forget_instance(id);
    Node instance = *state.node;
    instance.capacity = karpenter::NodeView(state).capacity();
    world_.ec2.terminate(id, instance);
    world_.recorder.close_bill(*life.bill, reason.word);
    world_.recorder.note(Happening::NodeRemoved, reason.word, life.name);
    world_.note_activity(world_.now());
  }
  world_.cluster.set_claim(id, nullptr);
  set(id, state.node, NodePhase::Gone);
  life = {.serial = life.serial + 1};
  vacant_.push_back(id);
}

}  // namespace sim::detail::timed
