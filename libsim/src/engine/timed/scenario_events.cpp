// Carries out a scenario's events and traces.

#include "sim/detail/workloads/scaling.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

class Performer {
 public:
  Performer(TimedRun& world, const ScenarioEvent& event) : world_(world), snapshot_(world.snapshot), event_(event) {}

  void operator()(const Scale& scale) {
    for_each_match(scale, [&](WorkloadState& owner) {
      Workload resized{.name = owner.name, .ns = owner.workload->ns, .replicas = owner.replicas};
      workloads::resize(resized, scale, world_.warnings);
      if (owner.workload->kind != WorkloadKind::DaemonSet)
        world_.controllers.scale(owner, resized.replicas, "the scenario");
    });
  }

  void operator()(const ScenarioEvent::Restart& restart) {
    for_each_match(restart.workloads, [&](WorkloadState& owner) {
      const PodTemplate* pod_template = world_.future.template_of(*owner.workload, &event_);
      if (pod_template == nullptr) return;
      note(Happening::Applied, "a restart of " + std::string(to_string(owner.workload->kind)), owner.workload->ns,
           owner.name);
      world_.controllers.roll_out(owner, *pod_template);
    });
  }

  void operator()(const ScenarioEvent::Apply& apply) {
    const Snapshot& objects = *apply.objects;
    apply_to_fleet(objects);
    for (const DisruptionBudget& budget : objects.disruption_budgets) {
      note(Happening::Applied, "PodDisruptionBudget", budget.ns, budget.name);
      DisruptionBudget* known = find_namesake(snapshot_.disruption_budgets, budget);
      *known = budget;
      world_.budgets.reread(static_cast<std::size_t>(known - snapshot_.disruption_budgets.data()));
    }
    for (const Workload& version : objects.workloads) {
      const Workload& workload = *world_.cluster.shapes().owners().find(version.ns, {version.kind, version.name});
      note(Happening::Applied, to_string(version.kind), version.ns, version.name);
      if (WorkloadState* owner = world_.controllers.of(workload))
        world_.controllers.apply(*owner, version, world_.future.template_of(workload, &event_));
    }
    for (const CronJob& cron : objects.cron_jobs) {
      note(Happening::Applied, "CronJob", cron.job.ns, cron.job.name);
      world_.cron_jobs.apply(cron, world_.future.template_of(*find_namesake(snapshot_.workloads, cron.job), &event_));
    }
    for (const Scaler& scaler : objects.scalers) {
      note(Happening::Applied, scaler.keda ? "ScaledObject" : "HorizontalPodAutoscaler", scaler.ns, scaler.name);
      world_.scalers.apply(scaler);
    }
    for (const Pod& pod : objects.pods) create(pod);
  }

  void operator()(const ScenarioEvent::Delete& target) {
    const Symbol ns = snapshot_.symbols.intern(target.ns);
    const Symbol name = snapshot_.symbols.intern(target.name);
    note(Happening::Deleted, target.kind, ns, name);
    if (!(target.kind == "Namespace" ? empty_namespace(name) : remove(target.kind, ns, name)))
      warn(fmt::format("{} {} is not there then, or is of a kind whose deletion changes nothing", target.kind,
                       target.name));
  }

  void operator()(const ScenarioEvent::Interrupt& interrupt) { world_.cloud.interrupt(interrupt); }

  void operator()(const ScenarioEvent::CreateGroup& group) {
    note(Happening::Applied, "node group", {}, snapshot_.symbols.intern(group.name));
    world_.groups.create(snapshot_.symbols.intern(group.name));
  }

  template <class Fault>
  void operator()(const Fault& /*fault*/) {
    world_.cloud.begin_fault(event_);
  }

 private:
  void warn(const std::string& message) { world_.warnings.add(fmt::format("{}: {}", event_.origin, message)); }

  void note(Happening kind, std::string_view what, Symbol ns, Symbol name) {
    world_.recorder.note(kind, fmt::format("{} {}{}{}", what, ns, ns.empty() ? "" : "/", name));
  }

  template <class Visit>
  void for_each_match(const Scale& globs, Visit visit) {
    bool any = false;
    for (const Workload* workload : matching(globs, snapshot_)) {
      WorkloadState* owner = world_.controllers.of(*workload);
      if (owner == nullptr || !owner->exists) continue;
      any = true;
      visit(*owner);
    }
    if (!any) warn(fmt::format("{}/{} does not exist then, so nothing happens", globs.ns, globs.name));
  }

  void apply_to_fleet(const Snapshot& objects) {
    for (const Node& version : objects.nodes) apply_node(version);
    if (objects.pools.empty() && objects.node_classes.empty()) return;
    for (NodePool& pool : snapshot_.pools)
      std::tie(pool.edited_field, pool.edited_requirements) = std::pair(std::nullopt, false);
    for (NodeClass& each : snapshot_.node_classes) each.edited_field.reset();
    for (const NodePool& pool : objects.pools) {
      note(Happening::Applied, "NodePool", {}, pool.name);
      *find_namesake(snapshot_.pools, pool) = pool;
    }
    for (const NodeClass& each : objects.node_classes) {
      note(Happening::Applied, "EC2NodeClass", {}, each.name);
      *find_namesake(snapshot_.node_classes, each) = each;
    }
    world_.outdate_survey(true);
    if (!objects.node_classes.empty()) world_.instance_types.forget_tables();
    world_.candidates.look_for_drift();
  }

  [[nodiscard]] NodeId running_node(Symbol name) const {
    const NodeId id = world_.cluster.find_node(name);
    return id && world_.nodes[id].stage != NodeStage::Vacant ? id : NodeId{};
  }

  void apply_node(const Node& version) {
    const NodeId id = running_node(version.name);
    if (!id || world_.cluster[id].leaving())
      return warn(fmt::format("Node {} does not run then, and cannot be added", version.name));
    note(Happening::Applied, "Node", {}, version.name);
    world_.nodes.amend(id, [&](Node& node) {
      for (const auto& [key, value] : version.labels) node.labels[key] = value;
      std::tie(node.taints, node.cordoned, node.do_not_disrupt, node.scale_down_disabled) =
          std::tie(version.taints, version.cordoned, version.do_not_disrupt, version.scale_down_disabled);
    });
    for (const PodId pod : std::vector(world_.cluster[id].pods)) {
      const auto expels = [&](const Taint& taint) {
        return taint.effect == TaintEffect::NoExecute && !tolerates(world_.pods[pod].pod->spec->tolerations, taint);
      };
      if (std::ranges::any_of(version.taints, expels)) world_.pods.evict(pod, {"Tainted"});
    }
    world_.controllers.sync_daemon_pods(id);
  }

  [[nodiscard]] PodId find_pod(Symbol ns, std::string_view name) const {
    for (const PodId id : world_.cluster.pods()) {
      const PodLife& life = world_.pods[id];
      if (life.stage != PodStage::Vacant && life.stage != PodStage::Stopping && life.pod->ns == ns &&
          life.pod->name == name)
        return id;
    }
    return {};
  }

  void create(const Pod& manifest) {
    if (find_pod(manifest.ns, manifest.name))
      return warn(fmt::format("Pod {} exists then, and stays as it is", manifest.full_name()));
    const PodTemplate& pod_template = world_.future.template_of(manifest);
    Pod pod = pod_template.pod;
    pod.created = snapshot_.now;
    world_.pods.create(std::move(pod), pod_template.shape, {.pod_template = &pod_template});
  }

  bool remove(std::string_view kind, Symbol ns, Symbol name) {
    if (kind == "CronJob") return world_.cron_jobs.remove(ns, name);
    if (kind == "HorizontalPodAutoscaler" || kind == "ScaledObject")
      return world_.scalers.remove(ns, name, kind == "ScaledObject");
    if (kind == "Pod") return remove_pod(find_pod(ns, name.text()));
    if (kind == "PodDisruptionBudget")
      return remove_budget(find_namesake(snapshot_.disruption_budgets, DisruptionBudget{name, ns}));
    if (kind == "NodePool") return remove_pool(find_named(snapshot_.pools, name));
    if (kind == "Node" || kind == "NodeClaim") return remove_node(kind, name);
    const Workload* workload = find_if(snapshot_.workloads, [&](const Workload& each) {
      return each.name == name && each.ns == ns && to_string(each.kind) == kind && !each.absent;
    });
    WorkloadState* owner = workload != nullptr ? world_.controllers.of(*workload) : nullptr;
    if (owner != nullptr) world_.controllers.dismiss(*owner, "Deleted");
    return owner != nullptr;
  }

  bool remove_pod(PodId id) {
    if (id) world_.pods.dismiss(id);
    return static_cast<bool>(id);
  }

  bool remove_budget(DisruptionBudget* budget) {
    if (budget == nullptr) return false;
    budget->selector.reset();
    world_.budgets.reread(static_cast<std::size_t>(budget - snapshot_.disruption_budgets.data()));
    return true;
  }

  bool remove_pool(NodePool* pool) {
    if (pool == nullptr || std::exchange(pool->terminating, true)) return false;
    world_.outdate_survey();
    for (const NodeId id : world_.cluster.nodes()) {
      if (world_.nodes[id].stage != NodeStage::Vacant && world_.candidates[id].pool == pool)
        world_.drains.force(id, {"Deleted"});
    }
    return true;
  }

  bool remove_node(std::string_view kind, Symbol name) {
    NodeId found = running_node(name);
    for (const NodeId id : kind == "NodeClaim" ? world_.cluster.nodes() : IdRange<NodeId>{}) {
      if (world_.cluster[id].claim != nullptr && world_.cluster[id].claim->name == name) found = id;
    }
    if (found) world_.drains.force(found, {"Deleted"});
    return static_cast<bool>(found);
  }

  bool empty_namespace(Symbol ns) {
    bool any = false;
    for (const Workload& workload : snapshot_.workloads) {
      if (workload.ns != ns) continue;
      any |= remove(to_string(workload.kind), ns, workload.name);
      any |= world_.cron_jobs.remove(ns, workload.name);
    }
    for (const PodId id : world_.cluster.pods()) {
      if (world_.pods[id].stage == PodStage::Vacant || world_.pods[id].pod->ns != ns) continue;
      world_.pods.stop(id, "Deleted");
      any = true;
    }
    return any;
  }

  TimedRun& world_;
  Snapshot& snapshot_;
  const ScenarioEvent& event_;
};

/// Only the next row is on the agenda.
void follow_trace(TimedRun& world, const PodTrace& trace, WorkloadState& owner, std::size_t next) {
  if (next == trace.rows.size()) return;
  world.events.at(trace.rows[next].created, [&world, &trace, &owner, next] {
    const PodTrace::Row& row = trace.rows[next];
    const PodTemplate& pod_template = world.future.template_of(trace.templates[row.pod]);
    const auto latest = std::make_shared<Handle<PodId>>();
    Pod pod = pod_template.pod;
    pod.name = row.name;
    pod.created = world.snapshot.now;
    world.disturb();
    world.pods.create(std::move(pod), pod_template.shape, {&owner, &pod_template, latest});
    if (row.deleted) {
      world.events.at(*row.deleted, [&world, latest] {
        if (const PodId id = world.pods.find(*latest)) world.pods.stop(id, "Deleted");
      });
    }
    follow_trace(world, trace, owner, next + 1);
  });
}

}  // namespace

std::vector<const Workload*> matching(const Scale& globs, const Snapshot& snapshot) {
  const auto is_literal = [](const std::string& glob) { return glob.find_first_of("*?[\\") == std::string::npos; };
  const std::optional<Symbol> name =
      is_literal(globs.name) ? std::optional(snapshot.symbols.find(globs.name).value_or(Symbol{})) : std::nullopt;
  std::vector<const Workload*> found;
  for (const Workload& workload : snapshot.workloads) {
    if (workload.name == name.value_or(workload.name) && workloads::matches(globs, workload))
      found.push_back(&workload);
  }
  return found;
}

void stage_script(TimedRun& world) {
  for (const ScenarioEvent& event : world.scenario.events) {
    world.events.at(event.at, [&world, &event] {
      world.disturb();
      std::visit(Performer(world, event), event.action);
    });
  }
  for (const PodTrace& trace : world.scenario.traces) follow_trace(world, trace, world.controllers.start_trace(), 0);
}

}  // namespace sim::detail::timed
