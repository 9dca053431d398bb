// The Job controller: how long pods run, deadlines, and what it makes of evictions.
#include "sim/detail/workloads/scaling.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

void WorkloadController::list_finished_jobs() {
  for (const Workload& job : snapshot_.workloads) {
    if (!job.observed_run_time || job.absent) continue;
    if (!job.owner.name.empty()) run_times_by_owner_[{job.ns, job.owner.name}].push_back(*job.observed_run_time);
    run_times_by_spec_[job.pod.spec.get()].push_back(*job.observed_run_time);
  }
}

/// The pattern of the CronJob that a Job is a run of, or null. A run that the replay starts is that pattern itself.
const Workload* WorkloadController::pattern_of(const WorkloadState& owner) const {
  const Workload& job = *owner.workload;
  if (owner.on_done) return &job;
  const Workload* pattern = cluster_.shapes().owners().find(job.ns, {WorkloadKind::Job, job.owner.name});
  return pattern != nullptr && pattern->absent ? pattern : nullptr;
}

/// What the user has stated comes first, then the finished runs of the same CronJob, and then Jobs with the same pods.
std::optional<Delay> WorkloadController::run_time_of(const Workload& job, const Workload* pattern) const {
  const Workload cron{.kind = WorkloadKind::Job, .name = job.owner.name, .ns = job.ns};
  for (const JobDuration& given : run_.scenario.jobs) {
    Scale globs = given.workloads;
    globs.kind = "*";
    if (workloads::matches(globs, job) || (!cron.name.empty() && workloads::matches(globs, cron)))
      return given.duration;
  }
  if (job.run_time) return Delay{{*job.run_time}};
  if (pattern != nullptr && pattern->run_time) return Delay{{*pattern->run_time}};
  const auto& of_owner = entry_or_empty(run_times_by_owner_, {job.ns, pattern != nullptr ? pattern->name : cron.name});
  if (!of_owner.empty()) return Delay{of_owner};
  if (pattern != nullptr && pattern->observed_run_time) return Delay{{*pattern->observed_run_time}};
  const auto& of_spec = entry_or_empty(run_times_by_spec_, job.pod.spec.get());
  return of_spec.empty() ? std::nullopt : std::optional(Delay{of_spec});
}

void WorkloadController::open_job(WorkloadState& owner) {
  const Workload& job = *owner.workload;
  const Workload* pattern = pattern_of(owner);
  owner.run_time = run_time_of(job, pattern);
  owner.self = std::make_shared<WorkloadState*>(&owner);
  owner.failures = owner.backing_off = 0;
  if (job.deadline) {
    const bool is_from_before = !job.absent && job.created != Time{} && now() == Duration{};
    later_in_job(owner, *job.deadline - (is_from_before ? run_.start - job.created : Duration{}),
                 [this](WorkloadState& late) { end_job(late, Removal::DeadlineExceeded); });
  }
  if (owner.run_time || job.deadline || owner.completions_left == 0) return;
  constexpr std::string_view remedy = "give one under `jobs`, or as the annotation provsim/duration";
  if (pattern == nullptr) {
    return world_.warnings().add(fmt::format("Jobs without a duration never finish; {}", remedy),
                                 fmt::format("Job {}/{}", job.ns, job.name));
  }
  owner.run_time = Delay::of_seconds(60);
  world_.warnings().add(
      fmt::format("the pods of CronJobs without a duration or a finished run are taken to run for a minute; {}",
                  remedy),
      fmt::format("CronJob {}/{}", job.ns, pattern->name));
}

void WorkloadController::later_in_job(WorkloadState& owner, Duration delay, std::function<void(WorkloadState&)> task) {
  events_.after(delay, [job = std::weak_ptr(owner.self), work = std::move(task)] {
    if (const auto alive = job.lock()) work(**alive);
  });
}

/// Without `completions`, the first success ends the Job but lets the other pods finish.
void WorkloadController::sync_job(WorkloadState& owner) {
  const std::int64_t wanted = std::min(owner.replicas, owner.completions_left.value_or(owner.replicas));
  resize(owner, std::min(owner.replicas, std::max(wanted - owner.backing_off, owner.active)));
}

void WorkloadController::complete(PodId id) {
  WorkloadState& owner = *run_.pods[id].lineage.owner;
  owner.completions_left = std::max<std::int64_t>(owner.completions_left.value_or(0) - 1, 0);
  owner.failures_in_a_row = 0;
  run_.pods.stop(id, Removal::Completed);
  mark(owner);
}

void WorkloadController::end_job(WorkloadState& owner, Removal reason) {
  owner.completions_left = 0;
  for (const PodId id : owner.members) run_.pods.stop(id, reason);
  mark(owner);
}

/// The next pod comes after ten seconds, and twice as late for each further failure in a row, up to ten minutes.
void WorkloadController::note_failure(WorkloadState& owner, PodId id) {
  const Workload& job = *owner.workload;
  if (!owner.exists || owner.completions_left == 0) return;
  if (job.fails_after(++owner.failures)) {
    const bool by_policy = job.on_eviction == Workload::OnEviction::FailJob;
    recorder_.note_finding(
        {Replay::Finding::Kind::JobFailed, fmt::format("Job {}/{}", job.ns, owner.name),
         fmt::format("it fails after {}, as the eviction of its pod {} {}", describe(now()), cluster_[id].pod->name,
                     by_policy ? "matches a FailJob rule (PodFailurePolicy)"
                               : "counts as a failure and no podFailurePolicy ignores it (BackoffLimitExceeded)")});
    return end_job(owner, Removal::JobFailed);
  }
  const Duration backoff =
      std::chrono::seconds(std::min<std::int64_t>(10 << std::min<std::int64_t>(owner.failures_in_a_row++, 6), 600));
  ++owner.backing_off;
  later_in_job(owner, backoff, [this, replacement = replacement_for(id)](WorkloadState& waiting) {
    --waiting.backing_off;
    if (waiting.active < std::min(waiting.replicas, waiting.completions_left.value_or(waiting.replicas)))
      create_replacement(replacement);
  });
}

}  // namespace sim::detail::timed
