#include "control/disruption/frequent_cron_jobs.hpp"

#include "sim/base/cron.hpp"
#include "sim/detail/workloads/templates.hpp"

namespace sim::detail::disruption {
namespace {

/// The longest time between two runs in the week from `start`. It stops looking at the first of `limit` or more.
Duration longest_pause(const CronJob& cron, Time start, Duration limit) {
  if (const std::optional<Duration> period = Cron::period_of(cron.schedule)) return *period;
  const std::optional<Cron> schedule = Cron::parse(cron.schedule);
  Duration longest{};
  for (Time time = start; time < start + std::chrono::days(7) && longest < limit;) {
    const std::optional<Time> next = schedule ? schedule->next(time) : std::nullopt;
    if (!next) return limit;
    longest = std::max(longest, *next - std::exchange(time, *next));
  }
  return longest;
}

/// No id unless exactly one node takes the pod.
NodeId only_host_of(const Pod& pod, const Cluster& cluster) {
  const Resources requests = requests_of(*pod.spec);
  NodeId host;
  for (const NodeId id : cluster.nodes()) {
    const NodeState& state = cluster[id];
    if (state.phase != NodePhase::Joined || state.node->cordoned || !workloads::daemon_belongs_on(pod, *state.node) ||
        !requests.fits_in(state.node->allocatable - state.usage.requested))
      continue;
    if (std::exchange(host, id)) return {};
  }
  return host;
}

}  // namespace

FrequentCronJobs::FrequentCronJobs(const Cluster& cluster) : cluster_(cluster) {
  const Snapshot& snapshot = cluster.snapshot();
  Duration longest_wait{};
  for (const NodePool& pool : snapshot.pools)
    longest_wait = std::max(longest_wait, pool.consolidate_after.value_or(Duration{}));
  for (const CronJob& cron : snapshot.cron_jobs) {
    const Duration pause = longest_pause(cron, snapshot.now, longest_wait);
    if (!cron.suspended && pause < longest_wait) longest_pauses_.emplace_back(&cron, pause);
  }
}

void FrequentCronJobs::restart_waits(Candidates& candidates, Duration now) const {
  if (longest_pauses_.empty()) return;
  for (const NodeId id : cluster_.nodes()) candidates[id].restarted_by = nullptr;
  for (const auto& [cron, pause] : longest_pauses_) {
    const NodeId host = only_host_of(cron->job.pod, cluster_);
    if (!host || candidates[host].pool == nullptr) continue;
    const Duration wait = candidates[host].pool->consolidate_after.value_or(Duration{});
    if (pause >= wait) continue;
    candidates[host].restarted_by = cron;
    candidates[host].consolidatable_at = now + wait;
  }
}

}  // namespace sim::detail::disruption
