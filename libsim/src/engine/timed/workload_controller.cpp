#include "sim/detail/workloads/displacement.hpp"
#include "sim/detail/workloads/scaling.hpp"
#include "sim/detail/workloads/stateful_set.hpp"
#include "sim/detail/workloads/templates.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

/// A replacement is named after the pod that it replaces, so that a timeline shows which that was.
std::string replacement_name(const std::string& name, std::uint32_t replacements) {
  return fmt::format("{}-r{}", replacements > 1 ? name.substr(0, name.rfind("-r")) : name, replacements);
}

}  // namespace

void WorkloadController::begin() {
  list_finished_jobs();
  for (Workload& workload : world_.workloads()) {
    if (cluster_.shapes().owners().find(workload.ns, workload.owner) != nullptr && !workload.absent) continue;
    WorkloadState& owner = states_.emplace_back(
        WorkloadState{.workload = &workload, .name = workload.name, .pod_template = run_.future.template_of(workload)});
    by_workload_[&workload] = &owner;
    if (workload.kind == WorkloadKind::DaemonSet) daemon_sets_.push_back(&owner);
    if (!workload.absent && !workload.terminating) open(owner);
  }
}

/// A snapshot is taken to be as its controllers want it, unless a workload lacks pods or an input has changed it.
void WorkloadController::take_stock() {
  for (WorkloadState* owner : std::exchange(due_, {})) {
    owner->is_due = false;
    const Workload& workload = *owner->workload;
    if (owner->active < owner->replicas || workload.resized || workload.outdated_spec) mark(*owner);
  }
}

void WorkloadController::open(WorkloadState& owner) {
  const Workload& workload = *owner.workload;
  owner.exists = true;
  owner.replicas = workload.replicas;
  owner.completions_left = workload.completions_left;
  mark(owner);
  if (workload.kind == WorkloadKind::Job) open_job(owner);
}

WorkloadState* WorkloadController::of(const Workload& workload) { return entry_or_empty(by_workload_, &workload); }

void WorkloadController::mark(WorkloadState& owner) {
  if (owner.workload == nullptr || owner.is_due) return;
  owner.is_due = true;
  due_.push_back(&owner);
}

bool WorkloadController::reconcile() {
  if (due_.empty()) return false;
  check_size();
  take_turns_ = due_.size() > 1;
  for (WorkloadState* owner : std::exchange(due_, {})) {
    owner->is_due = false;
    if (owner->exists && owner->requests.empty()) reconcile(*owner);
    owner->looks_again = !owner->requests.empty();
    if (owner->looks_again) continue;
    const bool is_done = !owner->exists || (owner->completions_left == 0 && owner->active == 0);
    if (!owner->on_done || !is_done || !owner->members.empty() || owner->is_due) continue;
    const std::function<void()> report = std::move(owner->on_done);
    if (of(*owner->workload) != owner) states_.remove_if([&](const WorkloadState& each) { return &each == owner; });
    report();
  }
  take_turns_ = false;
  return true;
}

/// Counts the pods that are about to be created, so that too many are refused before the first is.
void WorkloadController::check_size() const {
  std::int64_t pods = world_.pod_count();
  for (const WorkloadState* owner : due_) {
    const Workload& workload = *owner->workload;
    if (!owner->exists || workload.kind == WorkloadKind::DaemonSet) continue;
    const std::int64_t wanted = std::min(owner->replicas, owner->completions_left.value_or(owner->replicas));
    pods += std::max<std::int64_t>(wanted - owner->active, 0);
  }
  check_pod_limit(pods);
}

void WorkloadController::reconcile(WorkloadState& owner) {
  switch (owner.workload->kind) {
    case WorkloadKind::Deployment: return roll_deployment(owner);
    case WorkloadKind::StatefulSet: return roll_stateful_set(owner);
    case WorkloadKind::DaemonSet: return roll_daemons(owner);
    case WorkloadKind::Job: return sync_job(owner);
    default: return owner.workload->id().is_custom() ? roll_deployment(owner) : resize(owner, owner.replicas);
  }
}

void WorkloadController::scale(WorkloadState& owner, std::int64_t replicas, std::string_view by) {
  if (replicas == owner.replicas || !owner.exists) return;
  if (replicas > max_pods)
    throw InputError(fmt::format("{} scales {}/{} to {} replicas, and the limit is {}", by, owner.workload->ns,
                                 owner.name, replicas, max_pods));
  recorder_.note({.kind = Happening::Scaled,
                  .workload = recorder_.text(fmt::format("{}/{}", owner.workload->ns, owner.name)),
                  .detail = recorder_.text(fmt::format("{} to {} by {}", owner.replicas, replicas, by))});
  owner.replicas = replicas;
  if (replicas == 0) owner.down_since.reset();
  if (owner.workload->kind != WorkloadKind::Job) owner.workload->replicas = replicas;
  run_.scalers.wake(owner);
  mark(owner);
}

void WorkloadController::apply(WorkloadState& owner, const Workload& version, const PodTemplate* pod_template) {
  const bool is_new = !owner.exists;
  if (version.kind == WorkloadKind::Job && !is_new &&
      owner.workload->completions_left != 0) {  // all else of a Job is fixed
    return scale(owner, version.completions_left == 0 ? 0 : version.replicas, "a manifest");
  }
  *owner.workload = version;
  owner.workload->outdated_spec.reset();
  owner.workload->resized = false;
  if (pod_template != nullptr) roll_out(owner, *pod_template);
  if (is_new || version.kind == WorkloadKind::Job) {
    open(owner);
  } else if (version.resized) {
    scale(owner, version.replicas, "a manifest");
  }
  owner.workload->replicas = owner.replicas;
  mark(owner);
  run_.scalers.wake(owner);
  if (version.kind == WorkloadKind::DaemonSet) list_daemons();
}

void WorkloadController::roll_out(WorkloadState& owner, const PodTemplate& pod_template) {
  owner.pod_template = &pod_template;
  owner.outdated = owner.active;
  mark(owner);
  if (owner.workload->kind == WorkloadKind::DaemonSet) list_daemons();
}

void WorkloadController::dismiss(WorkloadState& owner, Removal reason) {
  if (!std::exchange(owner.exists, false)) return;
  owner.workload->absent = true;
  owner.evicted.clear();
  for (const PodId id : owner.members) run_.pods.stop(id, reason);
  owner.down_since.reset();
  mark(owner);
  if (owner.workload->kind == WorkloadKind::DaemonSet) list_daemons();
}

WorkloadState& WorkloadController::start_job(Workload& pattern, Symbol name, const PodTemplate& pod_template,
                                             std::function<void()> on_done) {
  WorkloadState& owner = states_.emplace_back(
      WorkloadState{.workload = &pattern, .name = name, .pod_template = &pod_template, .on_done = std::move(on_done)});
  open(owner);
  return owner;
}

void WorkloadController::list_daemons() {
  std::vector<Pod> daemons;
  for (const WorkloadState* owner : daemon_sets_) {
    if (owner->exists && !owner->pod_template->refusal) daemons.push_back(owner->pod_template->pod);
  }
  world_.set_daemons(std::move(daemons));
  run_.groups.forget_templates();
  for (const NodeId node : cluster_.nodes()) sync_daemon_pods(node);
}

void WorkloadController::sync_daemon_pods(NodeId node) {
  for (const std::size_t daemon : world_.missing_daemons(node)) {
    WorkloadState& owner = *of(*cluster_.shapes().owners().top_of(world_.population().daemons[daemon]));
    Pod pod = owner.pod_template->pod;
    pod.name = fmt::format("{}-{}", owner.name, cluster_[node].node->name);
    create_pod(owner, std::move(pod), node);
  }
}

void WorkloadController::add_replicas(WorkloadState& owner, std::int64_t count) {
  if (count > most_pods_per_sync) mark(owner);
  for (std::int64_t i = 0; i < std::min(count, most_pods_per_sync); ++i) {
    send(owner, [this, &owner] {
      Pod pod = owner.pod_template->pod;
      pod.name = workloads::generated_name(owner.name, ++owner.serial);
      create_pod(owner, std::move(pod));
    });
  }
}

/// `pod` is a copy of the workload's template that has its name.
void WorkloadController::create_pod(WorkloadState& owner, Pod pod, NodeId own_node) {
  run_.volumes.provide(pod, *owner.pod_template->source);
  run_.pods.create(std::move(pod), owner.pod_template->shape, {&owner, owner.pod_template}, own_node);
}

/// A pod of a Deployment or a StatefulSet is out of date if the newest has another revision.
Lineage WorkloadController::lineage_of(const Pod& pod) {
  const Workload* top = cluster_.shapes().owners().top_of(pod);
  WorkloadState* owner = top != nullptr ? of(*top) : nullptr;
  if (owner == nullptr || owner->pod_template == nullptr) return {};
  const Symbol key = top->revision_label();
  const bool is_outdated = (top->kind == WorkloadKind::Deployment || top->kind == WorkloadKind::StatefulSet) &&
                           top->rolls_out && pod.labels.contains(key) &&
                           pod.labels.get(key) != owner->pod_template->pod.labels.get(key);
  return {owner, is_outdated || top->outdated_spec ? nullptr : owner->pod_template};
}

void WorkloadController::join(PodId id) {
  PodLife& life = run_.pods[id];
  WorkloadState* owner = life.lineage.owner;
  if (owner == nullptr) return;
  life.place = owner->members.size();
  owner->members.push_back(id);
  ++owner->active;
  owner->outdated += life.lineage.pod_template != owner->pod_template ? 1 : 0;
  if (!life.is_from_snapshot) return;
  // Its new pods must not take the names of those that an earlier run has made up.
  const std::string_view name = cluster_[id].pod->name;
  if (const std::size_t at = name.rfind(workloads::generated_infix); at != std::string_view::npos) {
    const std::string_view serial = split(name.substr(at + workloads::generated_infix.size()), "-").front();
    owner->serial = std::max(owner->serial, parse_integer(serial).value_or(0));
  }
}

void WorkloadController::note_running(PodId id, std::optional<Duration> age) {
  const PodLife& life = run_.pods[id];
  WorkloadState* owner = life.lineage.owner;
  if (owner == nullptr || owner->workload == nullptr) return;
  const auto when_running = [&](Duration delay, auto task) {
    later(id, delay, [this, id, task] {
      if (world_[id].phase == PodPhase::Running) task(id);
    });
  };
  if (owner->run_time)
    when_running(run_.sampler.draw(*owner->run_time) - age.value_or(Duration{}), [this](PodId pod) { complete(pod); });
  const bool is_new = !age;
  if (owner->outdated > 0 || (is_new && owner->workload->kind == WorkloadKind::StatefulSet) ||
      (is_new && owner->workload->min_ready > Duration{}))
    when_running(is_new ? owner->workload->min_ready : Duration{}, [this, owner](PodId) { mark(*owner); });
  if (is_new) run_.scalers.wake(*owner);
}

void WorkloadController::note_stopping(PodId id) {
  const Lineage& lineage = run_.pods[id].lineage;
  if (lineage.owner == nullptr) return;
  --lineage.owner->active;
  lineage.owner->outdated -= lineage.pod_template != lineage.owner->pod_template ? 1 : 0;
}

PodReplacement WorkloadController::replacement_for(PodId id) const {
  const PodLife& life = run_.pods[id];
  PodReplacement replacement{*cluster_[id].pod, cluster_[id].shape, life.lineage, life.eviction};
  workloads::unbind(replacement.pod);
  if (!life.returns) replacement.pod.name = replacement_name(replacement.pod.name, ++replacement.lineage.replacements);
  return replacement;
}

void WorkloadController::replace(PodId id) {
  WorkloadState* owner = run_.pods[id].lineage.owner;
  if (owner == nullptr || owner->workload == nullptr) return create_replacement(replacement_for(id));
  if (owner->workload->kind == WorkloadKind::Job) return note_failure(*owner, id);
  send(*owner, [this, replacement = replacement_for(id)] { create_replacement(replacement); });
}

void WorkloadController::create_replacement(PodReplacement replacement) {
  const Lineage& lineage = replacement.lineage;
  if (lineage.owner != nullptr && lineage.owner->workload != nullptr) {
    if (!lineage.owner->exists) return;
    const PodTemplate* pod_template =
        lineage.pod_template != nullptr ? lineage.pod_template : lineage.owner->pod_template;
    run_.volumes.provide(replacement.pod, *pod_template->source);
  }
  const PodId id = run_.pods.create(std::move(replacement.pod), replacement.shape, lineage);
  run_.pods[id].eviction = replacement.eviction;
}

void WorkloadController::leave(PodId id) {
  const PodLife& life = run_.pods[id];
  WorkloadState* owner = life.lineage.owner;
  if (owner == nullptr) {
    if (life.returns) replace(id);
    return;
  }
  run_.pods[owner->members[life.place] = owner->members.back()].place = life.place;
  owner->members.pop_back();
  owner->available -= life.available_at != Duration::max() ? 1 : 0;
  if (owner->workload == nullptr) return;
  const WorkloadKind kind = owner->workload->kind;
  if (life.returns && kind == WorkloadKind::StatefulSet) {
    owner->evicted.insert_or_assign(workloads::ordinal_of(*cluster_[id].pod), replacement_for(id));
  } else if (life.returns) {
    replace(id);
  }
  if (const NodeId node = world_[id].node) later(node, {}, [this, node] { sync_daemon_pods(node); });
  if (kind == WorkloadKind::StatefulSet || kind == WorkloadKind::Job || owner->workload->recreates) mark(*owner);
}

}  // namespace sim::detail::timed
