#include "sim/detail/workloads/scaling.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

/// A replacement keeps its original's age and sorts beside it, so that ties fall as they do in `consolidate`.
std::string replacement_name(const std::string& name, std::uint32_t replacements) {
  return fmt::format("{}-r{}", replacements > 1 ? name.substr(0, name.rfind("-r")) : name, replacements);
}

}  // namespace

void WorkloadController::begin() {
  for (Workload& workload : world_.snapshot.workloads) {
    if (world_.cluster.shapes().owners().find(workload.ns, workload.owner) != nullptr && !workload.absent) continue;
    WorkloadState& owner = states_.emplace_back(WorkloadState{
        .workload = &workload, .name = workload.name, .pod_template = world_.future.template_of(workload)});
    by_workload_[&workload] = &owner;
    if (workload.kind == WorkloadKind::DaemonSet) daemon_sets_.push_back(&owner);
    if (!workload.absent && !workload.terminating) open(owner);
  }
  // A snapshot is taken to be as its controllers want it, except where they have a pod to wait for.
  for (WorkloadState* owner : std::exchange(due_, {})) owner->is_due = false;
  for (const auto& [pod, others] : world_.population.waits_for) {
    if (WorkloadState* owner = lineage_of(world_.snapshot.pods[pod.index()]).owner) mark(*owner);
  }
}

void WorkloadController::open(WorkloadState& owner) {
  const Workload& workload = *owner.workload;
  owner.exists = true;
  owner.replicas = workload.replicas;
  owner.completions_left = workload.completions_left;
  mark(owner);
  if (workload.kind != WorkloadKind::Job) return;
  owner.run_time = run_time_of(workload);
  const bool is_from_before = !workload.absent && workload.created != Time{} && world_.now() == Duration{};
  if (workload.deadline)
    set_deadline(owner, *workload.deadline - (is_from_before ? world_.start - workload.created : Duration{}));
  if (!owner.run_time && !workload.deadline && owner.completions_left != 0) {
    world_.warnings.add(
        "Jobs without a duration never finish; give one under `jobs`, or as the annotation provsim/duration",
        fmt::format("Job {}/{}", workload.ns, workload.name));
  }
}

void WorkloadController::set_deadline(WorkloadState& owner, Duration left) {
  owner.deadline = std::make_shared<WorkloadState*>(&owner);
  world_.events.after(left, [this, job = std::weak_ptr(owner.deadline)] {
    if (job.expired()) return;
    WorkloadState& late = **job.lock();
    late.completions_left = 0;
    for (const PodId id : late.members) world_.pods.stop(id, "DeadlineExceeded");
  });
}

std::optional<Delay> WorkloadController::run_time_of(const Workload& job) const {
  Workload cron{.kind = WorkloadKind::Job, .name = job.owner.name, .ns = job.ns};
  for (const JobDuration& given : world_.scenario.jobs) {
    Scale globs = given.workloads;
    globs.kind = "*";
    if (workloads::matches(globs, job) || (!cron.name.empty() && workloads::matches(globs, cron)))
      return given.duration;
  }
  if (job.run_time) return Delay{{*job.run_time}};
  const Workload* pattern = world_.cluster.shapes().owners().find(job.ns, {WorkloadKind::Job, cron.name});
  return pattern != nullptr && pattern->run_time ? std::optional(Delay{{*pattern->run_time}}) : std::nullopt;
}

WorkloadState* WorkloadController::of(const Workload& workload) { return entry_or_empty(by_workload_, &workload); }

void WorkloadController::mark(WorkloadState& owner) {
  if (owner.workload != nullptr && !std::exchange(owner.is_due, true)) due_.push_back(&owner);
}

bool WorkloadController::reconcile() {
  if (due_.empty()) return false;
  for (WorkloadState* owner : std::exchange(due_, {})) {
    owner->is_due = false;
    if (owner->exists) reconcile(*owner);
    const bool is_done = !owner->exists || (owner->completions_left == 0 && owner->active == 0);
    if (!owner->on_done || !is_done || !owner->members.empty() || owner->is_due) continue;
    const std::function<void()> report = std::move(owner->on_done);
    if (of(*owner->workload) != owner) states_.remove_if([&](const WorkloadState& each) { return &each == owner; });
    report();
  }
  return true;
}

void WorkloadController::reconcile(WorkloadState& owner) {
  switch (owner.workload->kind) {
    case WorkloadKind::Deployment: return roll_deployment(owner);
    case WorkloadKind::StatefulSet: return order_ordinals(owner);
    case WorkloadKind::DaemonSet: return roll_daemons(owner);
    case WorkloadKind::Job:
      // Without `completions`, the first success ends the Job but lets the other pods finish.
      return resize(owner,
                    std::min(owner.replicas, std::max(owner.completions_left.value_or(owner.replicas), owner.active)));
    default: return resize(owner, owner.replicas);
  }
}

void WorkloadController::scale(WorkloadState& owner, std::int64_t replicas, std::string_view by) {
  if (replicas == owner.replicas || !owner.exists) return;
  if (replicas > workloads::max_pods)
    throw InputError(fmt::format("{} scales {}/{} to {} replicas, and the limit is {}", by, owner.workload->ns,
                                 owner.name, replicas, workloads::max_pods));
  Recorder& recorder = world_.recorder;
  recorder.note({.kind = Happening::Scaled,
                 .workload = recorder.text(fmt::format("{}/{}", owner.workload->ns, owner.name)),
                 .detail = recorder.text(fmt::format("{} to {} by {}", owner.replicas, replicas, by))});
  owner.replicas = replicas;
  world_.disturb();
  world_.scalers.wake(owner);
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
  mark(owner);
  world_.scalers.wake(owner);
  if (version.kind == WorkloadKind::DaemonSet) list_daemons();
}

void WorkloadController::roll_out(WorkloadState& owner, const PodTemplate& pod_template) {
  owner.pod_template = &pod_template;
  owner.outdated = owner.active;
  mark(owner);
  if (owner.workload->kind == WorkloadKind::DaemonSet) list_daemons();
}

void WorkloadController::dismiss(WorkloadState& owner, const std::string& reason) {
  if (!std::exchange(owner.exists, false)) return;
  owner.workload->absent = true;
  owner.absentees.clear();
  for (const PodId id : owner.members) world_.pods.stop(id, reason);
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
  std::vector<Pod>& daemons = world_.population.daemons = {};
  for (const WorkloadState* owner : daemon_sets_) {
    if (owner->exists && !owner->pod_template->refusal) daemons.push_back(owner->pod_template->pod);
  }
  world_.outdate_survey(true);
  world_.groups.forget_templates();
  for (const NodeId node : world_.cluster.nodes()) sync_daemon_pods(node);
}

void WorkloadController::sync_daemon_pods(NodeId node) {
  const NodeLife& life = world_.nodes[node];
  const NodeState& state = world_.cluster[node];
  if ((life.stage != NodeStage::Registered && life.stage != NodeStage::Ready) || state.leaving()) return;
  for (WorkloadState* owner : daemon_sets_) {
    const auto is_its_pod = [&](PodId id) { return world_.pods[id].lineage.owner == owner; };
    if (owner->exists && !owner->pod_template->refusal && std::ranges::none_of(life.daemons, is_its_pod) &&
        workloads::daemon_belongs_on(owner->pod_template->pod, *state.node))
      create_pod(*owner, fmt::format("{}-{}", owner->name, state.node->name), node);
  }
}

void WorkloadController::create_pod(WorkloadState& owner, std::string name, NodeId own_node) {
  Pod pod = owner.pod_template->pod;
  pod.name = name.empty() ? fmt::format("{}-new-{}", owner.name, ++owner.serial) : std::move(name);
  pod.created = world_.snapshot.now;
  if (owner.workload->kind == WorkloadKind::StatefulSet) workloads::label_ordinal(pod, world_.snapshot.symbols);
  world_.volumes.provide(pod, *owner.pod_template->source);
  world_.pods.create(std::move(pod), owner.pod_template->shape, {&owner, owner.pod_template}, own_node);
}

/// A pod of a Deployment or a StatefulSet is out of date if the newest has another revision.
Lineage WorkloadController::lineage_of(const Pod& pod) {
  const Workload* top = world_.cluster.shapes().owners().top_of(pod);
  WorkloadState* owner = top != nullptr ? of(*top) : nullptr;
  if (owner == nullptr || owner->pod_template == nullptr) return {};
  const Symbol key = top->kind == WorkloadKind::Deployment ? label::template_hash : label::revision_hash;
  const bool is_outdated = top->kind != WorkloadKind::DaemonSet && top->rolls_out && pod.labels.contains(key) &&
                           pod.labels.get(key) != owner->pod_template->pod.labels.get(key);
  return {owner, is_outdated ? nullptr : owner->pod_template};
}

void WorkloadController::join(PodId id) {
  PodLife& life = world_.pods[id];
  WorkloadState* owner = life.lineage.owner;
  if (owner == nullptr) return;
  life.place = owner->members.size();
  owner->members.push_back(id);
  ++owner->active;
  owner->outdated += life.lineage.pod_template != owner->pod_template ? 1 : 0;
  // Its new pods must not take the names of those that an earlier run has made up.
  if (const std::size_t at = life.own ? std::string::npos : life.pod->name.rfind("-new-"); at != std::string::npos)
    owner->serial = std::max(
        owner->serial, parse_integer(split(std::string_view(life.pod->name).substr(at + 5), "-").front()).value_or(0));
}

void WorkloadController::note_running(PodId id, std::optional<Duration> age) {
  const PodLife& life = world_.pods[id];
  WorkloadState* owner = life.lineage.owner;
  if (owner == nullptr || owner->workload == nullptr) return;
  const auto when_running = [&](Duration delay, auto task) {
    world_.events.after(delay, [this, pod = world_.pods.handle(id), task] {
      if (world_.pods.find(pod) && world_.pods[pod.id].stage == PodStage::Running) task(pod.id);
    });
  };
  if (owner->run_time)
    when_running(world_.sampler.draw(*owner->run_time) - age.value_or(Duration{}),
                 [this](PodId pod) { complete(pod); });
  const bool is_new = !age;
  if (owner->outdated > 0 || (is_new && owner->workload->kind == WorkloadKind::StatefulSet) ||
      (is_new && owner->workload->min_ready > Duration{}))
    when_running(is_new ? owner->workload->min_ready : Duration{}, [this, owner](PodId) { mark(*owner); });
  if (is_new) world_.scalers.wake(*owner);
}

void WorkloadController::complete(PodId id) {
  WorkloadState& owner = *world_.pods[id].lineage.owner;
  owner.completions_left = std::max<std::int64_t>(owner.completions_left.value_or(0) - 1, 0);
  world_.disturb();
  world_.pods.stop(id, "Completed", true);
  mark(owner);
}

void WorkloadController::note_stopping(PodId id) {
  const Lineage& lineage = world_.pods[id].lineage;
  if (lineage.owner == nullptr) return;
  --lineage.owner->active;
  lineage.owner->outdated -= lineage.pod_template != lineage.owner->pod_template ? 1 : 0;
}

WorkloadState::Absentee WorkloadController::absentee_of(PodId id) const {
  const PodLife& life = world_.pods[id];
  WorkloadState::Absentee absentee{
      *life.pod, world_.cluster[id].shape, life.lineage, {"", life.displaced_by, life.was_consolidated}};
  Pod& pod = absentee.pod;
  pod.node = pod.trouble = {};
  pod.started.reset();
  pod.terminating = pod.ready = pod.unready = pod.unschedulable = false;
  pod.scheduler_message.clear();
  if (!life.returns) pod.name = replacement_name(pod.name, ++absentee.lineage.replacements);
  return absentee;
}

void WorkloadController::bring_back(WorkloadState::Absentee absentee) {
  const WorkloadState* owner = absentee.lineage.owner;
  if (owner != nullptr && owner->workload != nullptr) {
    if (!owner->exists) return;
    world_.volumes.provide(
        absentee.pod,
        *(absentee.lineage.pod_template != nullptr ? absentee.lineage.pod_template : owner->pod_template)->source);
  }
  PodLife& life = world_.pods[world_.pods.create(std::move(absentee.pod), absentee.shape, absentee.lineage)];
  life.displaced_by = absentee.reason.blame;
  life.was_consolidated = absentee.reason.is_scale_in;
}

void WorkloadController::replace(PodId id) { bring_back(absentee_of(id)); }

void WorkloadController::leave(PodId id, NodeId node) {
  const PodLife& life = world_.pods[id];
  WorkloadState* owner = life.lineage.owner;
  if (owner == nullptr) {
    if (life.returns) replace(id);
    return;
  }
  world_.pods[owner->members[life.place] = owner->members.back()].place = life.place;
  owner->members.pop_back();
  if (owner->workload == nullptr) return;
  if (life.returns) owner->absentees.insert_or_assign(workloads::ordinal_of(*life.pod), absentee_of(id));
  if (world_.cluster[id].is_daemon && node) world_.nodes.later(node, {}, [this, node] { sync_daemon_pods(node); });
  const WorkloadKind kind = owner->workload->kind;
  if (kind == WorkloadKind::StatefulSet || kind == WorkloadKind::Job || owner->workload->recreates) mark(*owner);
}

}  // namespace sim::detail::timed
