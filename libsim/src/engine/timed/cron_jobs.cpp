#include "sim/base/cron.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

void CronJobs::begin() {
  for (const CronJob& cron : snapshot_.cron_jobs)
    apply(cron, run_.future.template_of(*find_namesake(snapshot_.workloads, cron.job)));
  for (const Workload& job : snapshot_.workloads) {
    const auto cron = entries_.find({job.ns, job.owner.name});
    WorkloadState* owner = job.kind == WorkloadKind::Job && cron != entries_.end() ? run_.controllers.of(job) : nullptr;
    if (owner == nullptr || owner->active == 0) continue;
    cron->second.jobs[job.name] = owner;
    owner->on_done = [this, &entry = cron->second, name = job.name] { finish(entry, name); };
  }
}

void CronJobs::apply(const CronJob& cron, const PodTemplate* pod_template) {
  Entry& entry = entries_[{cron.job.ns, cron.job.name}];
  entry.cron = &cron;
  entry.pattern = find_namesake(world_.workloads(), cron.job);
  if (!entry.pattern->absent)
    throw InputError(fmt::format("a Job and a CronJob are both called {}/{}; rename one", cron.job.ns, cron.job.name));
  *entry.pattern = cron.job;
  entry.pattern->absent = true;
  if (pod_template != nullptr) entry.pod_template = pod_template;
  entry.period = Cron::period_of(cron.schedule);
  if (!entry.fired)
    entry.fired = cron.last_scheduled.value_or(cron.job.created != Time{} ? cron.job.created : snapshot_.now);
  if (!entry.period)
    entry.schedule.emplace(cron.schedule, cron.time_zone, fmt::format("CronJob {}/{}", cron.job.ns, cron.job.name));
  ++entry.version;
  if (!cron.suspended) await(entry);
}

bool CronJobs::remove(Symbol ns, Symbol name) {
  const auto found = entries_.find({ns, name});
  if (found == entries_.end() || std::exchange(found->second.cron, nullptr) == nullptr) return false;
  ++found->second.version;
  for (const auto& [job, owner] : found->second.jobs) run_.controllers.dismiss(*owner, Removal::Deleted);
  return true;
}

std::vector<CronJob> CronJobs::all() const {
  std::vector<CronJob> crons;
  for (const auto& [key, entry] : entries_) {
    if (entry.cron != nullptr) crons.push_back(*entry.cron);
  }
  return crons;
}

void CronJobs::await(Entry& entry) {
  std::optional<Time> next = entry.schedule ? entry.schedule->next(snapshot_.now) : std::nullopt;
  if (entry.period && entry.fired)
    next = run_.start + tick_from(now() + Duration(1), *entry.period, *entry.fired + *entry.period - run_.start);
  if (!next) return;
  events_.at(*next - run_.start, [this, &entry, version = entry.version] {
    if (entry.version != version) return;
    fire(entry, snapshot_.now);
    await(entry);
  });
}

void CronJobs::fire(Entry& entry, Time scheduled) {
  entry.missed.reset();
  // A Job is named after its minute, so a second run within that finds that it exists already.
  const auto minute = std::chrono::floor<std::chrono::minutes>(scheduled).time_since_epoch().count();
  if (entry.minute == minute) return;
  if (entry.cron->overlap == CronJob::Overlap::Forbid && !entry.jobs.empty()) {
    entry.missed = scheduled;
    return;
  }
  if (entry.cron->overlap == CronJob::Overlap::Replace) {
    for (const auto& [job, owner] : entry.jobs) run_.controllers.dismiss(*owner, Removal::Replaced);
  }
  entry.fired = scheduled;
  entry.minute = minute;
  const Symbol name = world_.symbols().intern(fmt::format("{}-{}", entry.pattern->name, minute));
  entry.jobs[name] = &run_.controllers.start_job(*entry.pattern, name, *entry.pod_template,
                                                 [this, &entry, name] { finish(entry, name); });
}

void CronJobs::finish(Entry& entry, Symbol job) {
  entry.jobs.erase(job);
  if (entry.cron == nullptr || entry.cron->suspended || !entry.missed) return;
  if (snapshot_.now - *entry.missed <= entry.cron->starting_deadline.value_or(Duration::max()))
    fire(entry, *entry.missed);
}

}  // namespace sim::detail::timed
