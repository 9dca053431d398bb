// Builds the world from a snapshot, and applies changes to its NodePools and DaemonSets.

#include "engine/world/world.hpp"

#include "sim/detail/karpenter/initialization.hpp"
#include "sim/detail/karpenter/node_view.hpp"
#include "sim/detail/workloads/reconciler.hpp"

#include "control/cluster_autoscaler/group_selection.hpp"
#include "control/cluster_autoscaler/loop.hpp"

namespace sim::detail {
namespace {

/// The node that an unbound DaemonSet pod is for, which its controller writes into its node affinity.
Symbol own_node_of(const PodSpec& spec) {
  if (spec.required_nodes.empty()) return {};
  const auto& name = spec.required_nodes.front().name;
  return name && name->only_value() != nullptr ? *name->only_value() : Symbol{};
}

}  // namespace

World::World(Snapshot snapshot, const Catalog& catalog, const Options& options, const WorldSetup& setup)
    : snapshot_(std::move(snapshot)),
      catalog_(catalog),
      options_(options),
      type_cache_(TypeCache::of(options, catalog)),
      most_nodes_(setup.most_nodes),
      autoscalers_(discover_autoscalers()),
      population_(workloads::reconcile(snapshot_, options.scales, warnings_, setup.replicas)),
      shapes_(snapshot_, list_templates(setup)),
      cluster_(snapshot_, shapes_),
      tie_breaker_(options.seed),
      ec2_(snapshot_.account, options.unavailable),
      observed_capacity_(snapshot_),
      instance_types_(cluster_, type_cache_, snapshot_.symbols),
      allowance_(snapshot_),
      groups_(snapshot_, type_cache_, observed_capacity_),
      pods_(snapshot_.pods.size()),
      nodes_(cluster_.nodes().count) {
  for (const Fault& fault : setup.faults) faults_.begin(faults_.add(fault));
  ec2_.set_shortage([this](const InstanceType& type, const Market& market) {
    return static_cast<bool>(faults_.shortage_of(market.capacity_type, market.zone, type.name));
  });
  for (const NodeId id : cluster_.nodes()) take_in_node(id);
  for (const PodId id : cluster_.pods()) take_in_pod(id);
  for (const auto& [pod, outdated] : population_.replaces) pods_[outdated].is_charged = false;
  for (const auto& [pod, others] : population_.waits_for) predecessors_.grow_to(pod) = others;
  charge_account();
}

autoscaler::ActiveAutoscalers World::discover_autoscalers() {
  check_node_limit(std::ssize(snapshot_.nodes), most_nodes_);
  snapshot_.scheduler.plugins = options_.plugins;
  return autoscaler::discover_node_groups(snapshot_, catalog_, options_, warnings_, most_nodes_);
}

std::vector<const Pod*> World::list_templates(const WorldSetup& setup) {
  std::vector<const Pod*> templates = map_to_vector(population_.daemons, [](const Pod& pod) { return &pod; });
  if (setup.future_templates) append(templates, setup.future_templates(snapshot_, warnings_));
  return templates;
}

void World::take_in_node(NodeId id) {
  const NodeState& state = cluster_[id];
  if (state.phase == NodePhase::Gone) return;
  nodes_[id] = {.has_instance = true,
                .is_starting = autoscaler::is_upcoming(state, snapshot_) || !karpenter::NodeView(state).initialized(),
                .group = groups_.of(state.node->group)};
  if (state.phase != NodePhase::Joined) return;
  NodeRecord& record = nodes_[id];
  record.is_lost = !state.node->ready && std::ranges::any_of(state.node->taints, [&](const Taint& each) {
    return each.key == value::unreachable_taint && (each.effect == TaintEffect::NoExecute || !record.is_starting);
  });
  const auto stall =
      state.claim != nullptr ? karpenter::find_stall(*state.node, *state.claim, snapshot_.now) : std::nullopt;
  if (stall)
    faults_.begin(
        faults_.add({.kind = Fault::Kind::NeverJoins, .node_claim = state.claim->name, .evidence = stall->cause}));
  if (stall || record.is_lost) record.is_starting = false;
}

void World::take_in_pod(PodId id) {
  const PodState& state = cluster_[id];
  const Pod& pod = *state.pod;
  PodRecord& record = pods_[id];
  const auto warn = [&](const std::string& message) { warnings_.add(message, "Pod " + pod.full_name()); };
  if (const auto refusal = population_.refused.find(id); refusal != population_.refused.end())
    return block(id, refusal->second);
  record.is_charged = !pod.finished;
  record.has_address = state.node && !pod.spec->host_network;
  if (state.is_daemon && state.node) nodes_[state.node].daemon_pods.push_back(id);
  if (!pod.active()) return;
  if (state.is_daemon && autoscales() && shapes_.owners().top_of(pod) == nullptr) {
    warnings_.add(
        "pods run for a DaemonSet that is not in the inputs, so new nodes set no room aside for it; add the output "
        "of `kubectl get daemonsets -A -o json`",
        fmt::format("DaemonSet {}/{}", pod.ns, pod.owner.name));
  }
  if (state.node) return;
  if (pod.fargate) {
    if (pod.node.empty()) warn("pods for Fargate are left out");
    return;
  }
  if (!pod.node.empty())
    return warn(
        "pods run on nodes that are not in the inputs, and are left out; add the output of `kubectl get nodes -o "
        "json`");
  const bool is_served = snapshot_.scheduler.serves(*pod.spec);
  if (!is_served && !pod.unschedulable)
    return warn(fmt::format("pods wait for the scheduler {}, which has no profile in the inputs, and are left out",
                            pod.spec->scheduler));
  admit(id, std::nullopt);
  if (record.phase == PodPhase::Blocked) return;
  if (!is_served) warn(fmt::format("the scheduler {} is taken to act like the default one", pod.spec->scheduler));
  record.refused = pod.unschedulable;
  record.node = state.is_daemon ? cluster_.find_node(own_node_of(*pod.spec)) : NodeId{};
  if (record.node) nodes_[record.node].daemon_pods.push_back(id);
}

/// Counts the snapshot's nodes against the account's vCPU quotas and subnets.
void World::charge_account() {
  const Account& account = snapshot_.account;
  if (account.quotas.empty() && account.subnets.empty()) return;
  const auto every_subnet = map_to_vector(account.subnets, [](const Subnet& each) {
    return NodeClass::Subnet{each.id, each.zone, each.zone_id};
  });
  for (const NodeId id : cluster_.nodes()) {
    const NodeState& state = cluster_[id];
    if (state.phase == NodePhase::Gone) continue;
    const Labels& labels = state.node->labels;
    const std::string_view type_name = labels.get(label::instance_type).text();
    const bool spot = capacity_type_of(labels) == value::spot;
    ec2_.quotas().charge(type_name, spot ? value::spot : value::on_demand, state.node->capacity.cpu / 1000);

    const InstanceType* type = find_type(catalog_, type_name);
    if (type == nullptr) continue;
    const TypeTable* table = table_of(labels);
    const Symbol subnet = ec2_.addresses().subnet_with_most_free(
        table != nullptr ? table->node_class().subnets : every_subnet, labels.get(label::zone));
    ec2_.addresses().add_running(id, subnet, table != nullptr ? &table->node_class() : nullptr, *type,
                                 std::ranges::count_if(state.pods, [&](PodId pod) { return pods_[pod].has_address; }));
  }
}

const TypeTable* World::table_of(const Labels& labels) {
  const NodePool* pool = find_named(snapshot_.pools, labels.get(label::pool));
  return pool != nullptr ? instance_types_.table_for(*pool) : nullptr;
}

Charges World::charges_of(NodeId id) {
  const NodeState& state = cluster_[id];
  const Labels& labels = karpenter::NodeView(state).labels();
  const TypeTable* table = table_of(labels);
  const autoscaler::GroupState* group_state = table == nullptr ? groups_.of(state.node->group) : nullptr;
  const NodeClass of_group = group_state != nullptr ? autoscaler::node_class_of(*group_state->group) : NodeClass{};
  return detail::charges_of(*state.node, catalog_,
                            {table, table != nullptr ? &table->node_class() : &of_group, &estimated_types_}, labels);
}

optimizer::PlanningContext World::planning_context(const Cluster& cluster, const Ec2& ec2) {
  return {cluster,
          population_.daemons,
          ec2,
          observed_capacity_,
          instance_types_,
          symbols(),
          runs_karpenter() || !scales_groups(),
          &groups_};
}

void World::apply(std::span<const NodePool> pools, std::span<const NodeClass> classes) {
  // Only the edits of this change may make further nodes drift.
  for (NodePool& pool : snapshot_.pools) {
    pool.edited_field.reset();
    pool.edited_requirements = false;
  }
  for (NodeClass& each : snapshot_.node_classes) each.forget_edits();
  for (const NodePool& pool : pools) *find_named(snapshot_.pools, pool.name) = pool;
  for (const NodeClass& each : classes) *find_named(snapshot_.node_classes, each.name) = each;
  if (!classes.empty()) instance_types_.forget_tables();
  ++versions_.offerings;
  ++versions_.templates;
}

NodeGroup& World::apply(NodeGroup version) {
  NodeGroup& group = *find_group(snapshot_.node_groups, version.name.text());
  std::tie(version.name, version.label_name, version.scaling_group, version.instances, version.autoscaled) =
      std::tie(group.name, group.label_name, group.scaling_group, group.instances, group.autoscaled);
  version.planned = false;
  version.tags.insert(group.tags.begin(), group.tags.end());
  for (const std::string& key : std::exchange(version.dropped_tags, {})) version.tags.erase(key);
  autoscaler::rediscover(snapshot_, group, version);
  if (version.zones.empty() && (version.subnets.empty() || version.subnets == group.subnets))
    version.zones = group.zones;
  autoscaler::complete_group(snapshot_, version, catalog_, warnings_);
  groups_.note_change(group, version);
  return group = std::move(version);
}

void World::delete_pool(Symbol name) {
  find_named(snapshot_.pools, name)->terminating = true;
  ++versions_.offerings;
}

void World::set_daemons(std::vector<Pod> daemons) {
  population_.daemons = std::move(daemons);
  ++versions_.offerings;
  ++versions_.templates;
}

}  // namespace sim::detail
