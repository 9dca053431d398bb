#include "sim/control/workloads/scaling.hpp"

#include "engine/replay/world.hpp"

namespace sim::detail::timed {
namespace {

/// A replacement keeps its original's age and sorts beside it, so that ties fall as they do in `consolidate`.
std::string replacement_name(const std::string& name, std::uint32_t replacements) {
  return fmt::format("{}-r{}", replacements > 1 ? name.substr(0, name.rfind("-r")) : name, replacements);
}

}  // namespace

void Crews::begin() {
  for (Workload& workload : world_.snapshot.workloads) {
    if (world_.cluster.shapes().owners().find(workload.ns, workload.owner) != nullptr && !workload.absent) continue;
    Crew& crew = crews_.emplace_back(
        Crew{.workload = &workload, .name = workload.name, .mould = world_.foresight.mould_of(workload)});
    by_workload_[&workload] = &crew;
    if (workload.kind == WorkloadKind::DaemonSet) daemon_sets_.push_back(&crew);
    if (!workload.absent && !workload.terminating) open(crew);
  }
  // A snapshot is taken to be as its controllers want it, except where they have a pod to wait for.
  for (Crew* crew : std::exchange(due_, {})) crew->is_due = false;
  for (const auto& [pod, others] : world_.population.waits_for) {
    if (Crew* crew = lineage_of(world_.snapshot.pods[pod.index()]).crew) mark(*crew);
  }
}

void Crews::open(Crew& crew) {
  const Workload& workload = *crew.workload;
  crew.exists = true;
  crew.replicas = workload.replicas;
  crew.completions_left = workload.completions_left;
  mark(crew);
  if (workload.kind != WorkloadKind::Job) return;
  crew.run_time = run_time_of(workload);
  const bool is_from_before = !workload.absent && workload.created != Time{} && world_.now() == Duration{};
  if (workload.deadline)
    set_deadline(crew, *workload.deadline - (is_from_before ? world_.start - workload.created : Duration{}));
  if (!crew.run_time && !workload.deadline && crew.completions_left != 0) {
    world_.warnings.add(
        "Jobs without a duration never finish; give one under `jobs`, or as the annotation provsim/duration",
        fmt::format("Job {}/{}", workload.ns, workload.name));
  }
}

void Crews::set_deadline(Crew& crew, Duration left) {
  crew.deadline = std::make_shared<Crew*>(&crew);
  world_.agenda.after(left, [this, job = std::weak_ptr(crew.deadline)] {
    if (job.expired()) return;
    Crew& late = **job.lock();
    late.completions_left = 0;
    for (const PodId id : late.members) world_.pods.stop(id, "DeadlineExceeded");
  });
}

std::optional<Delay> Crews::run_time_of(const Workload& job) const {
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

Crew* Crews::of(const Workload& workload) { return entry_or_empty(by_workload_, &workload); }

void Crews::mark(Crew& crew) {
  if (crew.workload != nullptr && !std::exchange(crew.is_due, true)) due_.push_back(&crew);
}

bool Crews::reconcile() {
  if (due_.empty()) return false;
  for (Crew* crew : std::exchange(due_, {})) {
    crew->is_due = false;
    if (crew->exists) reconcile(*crew);
    const bool is_done = !crew->exists || (crew->completions_left == 0 && crew->active == 0);
    if (!crew->on_done || !is_done || !crew->members.empty() || crew->is_due) continue;
    const std::function<void()> report = std::move(crew->on_done);
    if (of(*crew->workload) != crew) crews_.remove_if([&](const Crew& each) { return &each == crew; });
    report();
  }
  return true;
}

void Crews::reconcile(Crew& crew) {
  switch (crew.workload->kind) {
    case WorkloadKind::Deployment: return roll_deployment(crew);
    case WorkloadKind::StatefulSet: return order_ordinals(crew);
    case WorkloadKind::DaemonSet: return roll_daemons(crew);
    case WorkloadKind::Job:
      // Without `completions`, the first success ends the Job but lets the other pods finish.
      return resize(crew,
                    std::min(crew.replicas, std::max(crew.completions_left.value_or(crew.replicas), crew.active)));
    default: return resize(crew, crew.replicas);
  }
}

void Crews::scale(Crew& crew, std::int64_t replicas, std::string_view by) {
  if (replicas == crew.replicas || !crew.exists) return;
  if (replicas > workloads::max_pods)
    throw InputError(fmt::format("{} scales {}/{} to {} replicas, and the limit is {}", by, crew.workload->ns,
                                 crew.name, replicas, workloads::max_pods));
  Chronicle& chronicle = world_.chronicle;
  chronicle.note({.kind = Happening::Scaled,
                  .workload = chronicle.text(fmt::format("{}/{}", crew.workload->ns, crew.name)),
                  .detail = chronicle.text(fmt::format("{} to {} by {}", crew.replicas, replicas, by))});
  crew.replicas = replicas;
  world_.disturb();
  world_.scalers.wake(crew);
  mark(crew);
}

void Crews::apply(Crew& crew, const Workload& version, const Mould* mould) {
  const bool is_new = !crew.exists;
  if (version.kind == WorkloadKind::Job && !is_new &&
      crew.workload->completions_left != 0) {  // all else of a Job is fixed
    return scale(crew, version.completions_left == 0 ? 0 : version.replicas, "a manifest");
  }
  *crew.workload = version;
  crew.workload->outdated_spec.reset();
  crew.workload->resized = false;
  if (mould != nullptr) roll_out(crew, *mould);
  if (is_new || version.kind == WorkloadKind::Job) {
    open(crew);
  } else if (version.resized) {
    scale(crew, version.replicas, "a manifest");
  }
  mark(crew);
  world_.scalers.wake(crew);
  if (version.kind == WorkloadKind::DaemonSet) list_daemons();
}

void Crews::roll_out(Crew& crew, const Mould& mould) {
  crew.mould = &mould;
  crew.outdated = crew.active;
  mark(crew);
  if (crew.workload->kind == WorkloadKind::DaemonSet) list_daemons();
}

void Crews::dismiss(Crew& crew, const std::string& reason) {
  if (!std::exchange(crew.exists, false)) return;
  crew.workload->absent = true;
  crew.absentees.clear();
  for (const PodId id : crew.members) world_.pods.stop(id, reason);
  mark(crew);
  if (crew.workload->kind == WorkloadKind::DaemonSet) list_daemons();
}

Crew& Crews::start_job(Workload& pattern, Symbol name, const Mould& mould, std::function<void()> on_done) {
  Crew& crew =
      crews_.emplace_back(Crew{.workload = &pattern, .name = name, .mould = &mould, .on_done = std::move(on_done)});
  open(crew);
  return crew;
}

void Crews::list_daemons() {
  std::vector<Pod>& daemons = world_.population.daemons = {};
  for (const Crew* crew : daemon_sets_) {
    if (crew->exists && !crew->mould->refusal) daemons.push_back(crew->mould->pod);
  }
  world_.outdate_survey(true);
  world_.groups.forget_templates();
  for (const NodeId node : world_.cluster.nodes()) staff(node);
}

void Crews::staff(NodeId node) {
  const NodeLife& life = world_.nodes[node];
  const NodeState& state = world_.cluster[node];
  if ((life.stage != NodeStage::Registered && life.stage != NodeStage::Ready) || state.leaving()) return;
  for (Crew* crew : daemon_sets_) {
    const auto is_its_pod = [&](PodId id) { return world_.pods[id].lineage.crew == crew; };
    if (crew->exists && !crew->mould->refusal && std::ranges::none_of(life.daemons, is_its_pod) &&
        workloads::daemon_belongs_on(crew->mould->pod, *state.node))
      hire(*crew, fmt::format("{}-{}", crew->name, state.node->name), node);
  }
}

void Crews::hire(Crew& crew, std::string name, NodeId own_node) {
  Pod pod = crew.mould->pod;
  pod.name = name.empty() ? fmt::format("{}-new-{}", crew.name, ++crew.serial) : std::move(name);
  pod.created = world_.snapshot.now;
  if (crew.workload->kind == WorkloadKind::StatefulSet) workloads::label_ordinal(pod, world_.snapshot.symbols);
  world_.volumes.provide(pod, *crew.mould->source);
  world_.pods.create(std::move(pod), crew.mould->shape, {&crew, crew.mould}, own_node);
}

/// A pod of a Deployment or a StatefulSet is out of date if the newest has another revision.
Lineage Crews::lineage_of(const Pod& pod) {
  const Workload* top = world_.cluster.shapes().owners().top_of(pod);
  Crew* crew = top != nullptr ? of(*top) : nullptr;
  if (crew == nullptr || crew->mould == nullptr) return {};
  const Symbol key = top->kind == WorkloadKind::Deployment ? label::template_hash : label::revision_hash;
  const bool is_outdated = top->kind != WorkloadKind::DaemonSet && top->rolls_out && pod.labels.contains(key) &&
                           pod.labels.get(key) != crew->mould->pod.labels.get(key);
  return {crew, is_outdated ? nullptr : crew->mould};
}

void Crews::join(PodId id) {
  PodLife& life = world_.pods[id];
  Crew* crew = life.lineage.crew;
  if (crew == nullptr) return;
  life.place = crew->members.size();
  crew->members.push_back(id);
  ++crew->active;
  crew->outdated += life.lineage.mould != crew->mould ? 1 : 0;
  // Its new pods must not take the names of those that an earlier run has made up.
  if (const std::size_t at = life.own ? std::string::npos : life.pod->name.rfind("-new-"); at != std::string::npos)
    crew->serial = std::max(
        crew->serial, parse_integer(split(std::string_view(life.pod->name).substr(at + 5), "-").front()).value_or(0));
}

void Crews::note_running(PodId id, std::optional<Duration> age) {
  const PodLife& life = world_.pods[id];
  Crew* crew = life.lineage.crew;
  if (crew == nullptr || crew->workload == nullptr) return;
  const auto when_running = [&](Duration delay, auto task) {
    world_.agenda.after(delay, [this, pod = world_.pods.handle(id), task] {
      if (world_.pods.find(pod) && world_.pods[pod.id].stage == PodStage::Running) task(pod.id);
    });
  };
  if (crew->run_time)
    when_running(world_.chance.draw(*crew->run_time) - age.value_or(Duration{}), [this](PodId pod) { complete(pod); });
  const bool is_new = !age;
  if (crew->outdated > 0 || (is_new && crew->workload->kind == WorkloadKind::StatefulSet) ||
      (is_new && crew->workload->min_ready > Duration{}))
    when_running(is_new ? crew->workload->min_ready : Duration{}, [this, crew](PodId) { mark(*crew); });
  if (is_new) world_.scalers.wake(*crew);
}

void Crews::complete(PodId id) {
  Crew& crew = *world_.pods[id].lineage.crew;
  crew.completions_left = std::max<std::int64_t>(crew.completions_left.value_or(0) - 1, 0);
  world_.disturb();
  world_.pods.stop(id, "Completed", true);
  mark(crew);
}

void Crews::note_stopping(PodId id) {
  const Lineage& lineage = world_.pods[id].lineage;
  if (lineage.crew == nullptr) return;
  --lineage.crew->active;
  lineage.crew->outdated -= lineage.mould != lineage.crew->mould ? 1 : 0;
}

Crew::Absentee Crews::absentee_of(PodId id) const {
  const PodLife& life = world_.pods[id];
  Crew::Absentee absentee{
      *life.pod, world_.cluster[id].shape, life.lineage, {"", life.displaced_by, life.was_consolidated}};
  Pod& pod = absentee.pod;
  pod.node = pod.trouble = {};
  pod.started.reset();
  pod.terminating = pod.ready = pod.unready = pod.unschedulable = false;
  pod.scheduler_message.clear();
  if (!life.returns) pod.name = replacement_name(pod.name, ++absentee.lineage.replacements);
  return absentee;
}

void Crews::bring_back(Crew::Absentee absentee) {
  const Crew* crew = absentee.lineage.crew;
  if (crew != nullptr && crew->workload != nullptr) {
    if (!crew->exists) return;
    world_.volumes.provide(absentee.pod,
                           *(absentee.lineage.mould != nullptr ? absentee.lineage.mould : crew->mould)->source);
  }
  PodLife& life = world_.pods[world_.pods.create(std::move(absentee.pod), absentee.shape, absentee.lineage)];
  life.displaced_by = absentee.reason.blame;
  life.was_consolidated = absentee.reason.is_scale_in;
}

void Crews::replace(PodId id) { bring_back(absentee_of(id)); }

void Crews::leave(PodId id, NodeId node) {
  const PodLife& life = world_.pods[id];
  Crew* crew = life.lineage.crew;
  if (crew == nullptr) {
    if (life.returns) replace(id);
    return;
  }
  world_.pods[crew->members[life.place] = crew->members.back()].place = life.place;
  crew->members.pop_back();
  if (crew->workload == nullptr) return;
  if (life.returns) crew->absentees.insert_or_assign(workloads::ordinal_of(*life.pod), absentee_of(id));
  if (world_.cluster[id].is_daemon && node) world_.nodes.later(node, {}, [this, node] { staff(node); });
  const WorkloadKind kind = crew->workload->kind;
  if (kind == WorkloadKind::StatefulSet || kind == WorkloadKind::Job || crew->workload->recreates) mark(*crew);
}

}  // namespace sim::detail::timed
