// Carries out a scenario's events and traces.

#include "sim/detail/workloads/scaling.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

class EventHandler : Component {
 public:
  EventHandler(TimedRun& run, const ScenarioEvent& event) : Component(run), event_(event) {}

  void operator()(const Scale& scale) {
    recorder_.mark(Happening::Scaled,
                   fmt::format("scale {}/{} to {}{}", scale.ns, scale.name, scale.amount, scale.multiply ? "x" : ""));
    for_each_match(scale, [&](WorkloadState& owner) {
      if (owner.workload->kind != WorkloadKind::DaemonSet && workloads::is_scaled_by(scale, *owner.workload))
        run_.controllers.scale(owner, workloads::scaled_replicas(*owner.workload, owner.replicas, scale),
                               "the scenario");
    });
  }

  void operator()(const ScenarioEvent::Restart& restart) {
    for_each_match(restart.workloads, [&](WorkloadState& owner) {
      const PodTemplate* pod_template = run_.future.template_of(*owner.workload, &event_);
      if (pod_template == nullptr) return;
      note(Happening::Applied, "a restart of " + std::string(kind_name(owner.workload->id())), owner.workload->ns,
           owner.name);
      run_.controllers.roll_out(owner, *pod_template);
    });
  }

  void operator()(const ScenarioEvent::Apply& apply) {
    const Snapshot& objects = *apply.objects;
    apply_to_fleet(objects);
    for (const DisruptionBudget& budget : objects.disruption_budgets) {
      note(Happening::Applied, "PodDisruptionBudget", budget.ns, budget.name);
      DisruptionBudget* known = find_namesake(world_.disruption_budgets(), budget);
      *known = budget;
      run_.budgets.reread(static_cast<std::size_t>(known - snapshot_.disruption_budgets.data()));
    }
    for (const Workload& version : objects.workloads) {
      const Workload& workload = *cluster_.shapes().owners().find(version.ns, version.id());
      note(Happening::Applied, kind_name(version.id()), version.ns, version.name);
      if (WorkloadState* owner = run_.controllers.of(workload))
        run_.controllers.apply(*owner, version, run_.future.template_of(workload, &event_));
    }
    for (const CronJob& cron : objects.cron_jobs) {
      note(Happening::Applied, "CronJob", cron.job.ns, cron.job.name);
      run_.cron_jobs.apply(cron, run_.future.template_of(*find_namesake(snapshot_.workloads, cron.job), &event_));
    }
    for (const Scaler& scaler : objects.scalers) {
      note(Happening::Applied, scaler.kind(), scaler.ns, scaler.name);
      run_.scalers.apply(scaler);
    }
    for (const Pod& pod : objects.pods) create(pod);
  }

  void operator()(const ScenarioEvent::Delete& target) {
    const Symbol ns = world_.symbols().intern(target.ns);
    const Symbol name = world_.symbols().intern(target.name);
    note(Happening::Deleted, target.kind, ns, name);
    if (!(target.kind == "Namespace" ? empty_namespace(name) : remove(target.kind, ns, name)))
      warn(fmt::format("{} {} is not there then, or is of a kind whose deletion changes nothing", target.kind,
                       target.name));
  }

  void operator()(const ScenarioEvent::Interrupt& interrupt) { run_.cloud.interrupt(interrupt); }

  void operator()(const ScenarioEvent::CreateGroup& group) {
    note(Happening::Applied, "node group", {}, world_.symbols().intern(group.name));
    run_.groups.create(world_.symbols().intern(group.name));
  }

  void operator()(const ScenarioEvent::Upgrade& upgrade) {
    recorder_.note(Happening::Applied, "an upgrade of " + (upgrade.pools == "*" ? "all nodes" : upgrade.pools));
    for (const NodeId id : cluster_.nodes()) {
      disruption::Candidate& candidate = run_.candidates[id];
      if (candidate.pool != nullptr && !candidate.drift && glob_matches(upgrade.pools, candidate.pool->name.text()))
        std::tie(candidate.drift, candidate.drifted_at) = std::pair(upgrade.cause, snapshot_.now);
    }
    note_drift();
    for (const NodeGroup& group : snapshot_.node_groups) {
      if (glob_matches(upgrade.pools, group.name.text()) || group.is_called(upgrade.pools))
        run_.group_updates.update(group, upgrade.cause);
    }
  }

  template <class FaultEvent>
  void operator()(const FaultEvent& /*fault*/) {
    run_.cloud.begin_fault(event_);
  }

 private:
  void warn(const std::string& message) { world_.warnings().add(fmt::format("{}: {}", event_.origin, message)); }

  void note(Happening kind, std::string_view what, Symbol ns, Symbol name) {
    recorder_.note(kind, fmt::format("{} {}{}{}", what, ns, ns.empty() ? "" : "/", name));
  }

  template <class Visit>
  void for_each_match(const Scale& globs, Visit visit) {
    bool any = false;
    for (const Workload* workload : matching(globs, snapshot_)) {
      WorkloadState* owner = run_.controllers.of(*workload);
      if (owner == nullptr || !owner->exists) continue;
      any = true;
      visit(*owner);
    }
    if (!any) warn(fmt::format("{}/{} does not exist then, so nothing happens", globs.ns, globs.name));
  }

  void apply_to_fleet(const Snapshot& objects) {
    for (const Node& version : objects.nodes) apply_node(version);
    for (const NodeGroup& version : objects.node_groups) {
      note(Happening::Applied, "node group", {}, version.name);
      run_.group_updates.apply(version);
    }
    if (objects.pools.empty() && objects.node_classes.empty()) return;
    for (const NodePool& pool : objects.pools) note(Happening::Applied, "NodePool", {}, pool.name);
    for (const NodeClass& each : objects.node_classes) recorder_.note(Happening::Applied, class_title(each.name));
    world_.apply(objects.pools, objects.node_classes);
    run_.candidates.look_for_drift();
    note_drift();
  }

  void note_drift() {
    for (const NodeId id : cluster_.nodes()) {
      const auto& drift = run_.candidates[id].drift;
      if (drift && cluster_[id].phase != NodePhase::Gone) run_.nodes.note_outdated(id, *drift);
    }
    run_.disruption.note_change();
    run_.disruption.reconsider();
  }

  [[nodiscard]] NodeId running_node(Symbol name) const {
    const NodeId id = cluster_.find_node(name);
    return id && cluster_[id].phase != NodePhase::Gone ? id : NodeId{};
  }

  void apply_node(const Node& version) {
    const NodeId id = running_node(version.name);
    if (!id || cluster_[id].leaving())
      return warn(fmt::format("Node {} does not run then, and cannot be added", version.name));
    note(Happening::Applied, "Node", {}, version.name);
    world_.update_node(id, [&](Node& node) {
      for (const auto& [key, value] : version.labels) node.labels[key] = value;
      std::tie(node.taints, node.cordoned, node.do_not_disrupt, node.scale_down_disabled) =
          std::tie(version.taints, version.cordoned, version.do_not_disrupt, version.scale_down_disabled);
    });
    for (const PodId pod : cluster_[id].pods) run_.pods.heed_taints(pod);
    run_.controllers.sync_daemon_pods(id);
  }

  [[nodiscard]] PodId find_pod(Symbol ns, std::string_view name) const {
    for (const PodId id : cluster_.pods()) {
      const Pod& pod = *cluster_[id].pod;
      if (world_[id].phase < PodPhase::Terminating && pod.ns == ns && pod.name == name) return id;
    }
    return {};
  }

  void create(const Pod& manifest) {
    if (find_pod(manifest.ns, manifest.name))
      return warn(fmt::format("Pod {} exists then, and stays as it is", manifest.full_name()));
    const PodTemplate& pod_template = run_.future.template_of(manifest);
    run_.pods.create(pod_template.pod, pod_template.shape, {.pod_template = &pod_template});
  }

  bool remove(std::string_view kind, Symbol ns, Symbol name) {
    if (kind == "CronJob") return run_.cron_jobs.remove(ns, name);
    if (kind == "HorizontalPodAutoscaler" || kind == "ScaledObject")
      return run_.scalers.remove(ns, name, kind == "ScaledObject");
    if (kind == "Pod") return remove_pod(find_pod(ns, name.text()));
    if (kind == "PodDisruptionBudget")
      return remove_budget(find_namesake(world_.disruption_budgets(), DisruptionBudget{name, ns}));
    if (kind == "NodePool") return remove_pool(find_named(snapshot_.pools, name));
    if (kind == "NodeGroup") return remove_group(find_group(snapshot_.node_groups, name.text()));
    if (kind == "Node" || kind == "NodeClaim") return remove_node(kind, name);
    const auto is_named = [&](const Owner& each) { return each.name == name && kind_name(each) == kind; };
    bool any = false;
    for (const Workload& each : snapshot_.workloads) {
      const bool goes = is_named(each.id()) || (each.owner.is_custom() && is_named(each.owner));
      WorkloadState* owner = goes && each.ns == ns && !each.absent ? run_.controllers.of(each) : nullptr;
      if (owner != nullptr) run_.controllers.dismiss(*owner, Removal::Deleted);
      any |= owner != nullptr;
    }
    return any;
  }

  bool remove_pod(PodId id) {
    if (id) run_.pods.dismiss(id);
    return static_cast<bool>(id);
  }

  bool remove_budget(DisruptionBudget* budget) {
    if (budget == nullptr) return false;
    budget->selector.reset();
    run_.budgets.reread(static_cast<std::size_t>(budget - snapshot_.disruption_budgets.data()));
    return true;
  }

  bool remove_pool(const NodePool* pool) {
    if (pool == nullptr || pool->terminating) return false;
    world_.delete_pool(pool->name);
    for (const NodeId id : cluster_.nodes()) {
      if (cluster_[id].phase == NodePhase::Gone || run_.candidates[id].pool != pool) continue;
      run_.nodes.note_outdated(id, fmt::format("NodePool {} is deleted", pool->name));
      run_.drains.begin(id, {Removal::Deleted});
    }
    return true;
  }

  bool remove_group(const NodeGroup* group) {
    if (group == nullptr || group->terminating) return false;
    run_.group_updates.remove(*group);
    return true;
  }

  bool remove_node(std::string_view kind, Symbol name) {
    NodeId found = running_node(name);
    for (const NodeId id : kind == "NodeClaim" ? cluster_.nodes() : IdRange<NodeId>{}) {
      if (cluster_[id].claim != nullptr && cluster_[id].claim->name == name) found = id;
    }
    if (found) run_.drains.begin(found, {Removal::Deleted});
    return static_cast<bool>(found);
  }

  bool empty_namespace(Symbol ns) {
    bool any = false;
    for (const Workload& workload : snapshot_.workloads) {
      if (workload.ns != ns) continue;
      any |= remove(kind_name(workload.id()), ns, workload.name);
      any |= run_.cron_jobs.remove(ns, workload.name);
    }
    for (const PodId id : cluster_.pods()) {
      if (world_[id].phase == PodPhase::Gone || cluster_[id].pod->ns != ns) continue;
      run_.pods.stop(id, Removal::Deleted);
      any = true;
    }
    return any;
  }

  const ScenarioEvent& event_;
};

/// Only the next row of a trace is in the event queue.
void follow_trace(TimedRun& run, const PodTrace& trace, WorkloadState& owner, std::size_t next) {
  if (next == trace.rows.size()) return;
  run.events.at(trace.rows[next].created, [&run, &trace, &owner, next] {
    const PodTrace::Row& row = trace.rows[next];
    const PodTemplate& pod_template = run.future.template_of(trace.templates[row.pod]);
    const auto latest = std::make_shared<Handle<PodId>>();
    Pod pod = pod_template.pod;
    pod.name = row.name;
    run.pods.create(std::move(pod), pod_template.shape, {&owner, &pod_template, latest});
    if (row.deleted) {
      run.events.at(*row.deleted, [&run, latest] {
        if (const PodId id = run.engine.world.find(*latest)) run.pods.stop(id, Removal::Deleted);
      });
    }
    follow_trace(run, trace, owner, next + 1);
  });
}

}  // namespace

void enqueue_scenario(TimedRun& run) {
  for (const ScenarioEvent& event : run.scenario.events)
    run.events.at(event.at, [&run, &event] { std::visit(EventHandler(run, event), event.action); });
  for (const PodTrace& trace : run.scenario.traces) follow_trace(run, trace, run.controllers.start_trace(), 0);
}

}  // namespace sim::detail::timed
