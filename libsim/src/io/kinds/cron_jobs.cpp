#include "io/kinds/readers.hpp"

namespace sim::detail {

void read_cron_job(Decoder& in, const Field& root) {
  const Field spec = root["spec"].required();
  spec.expect_only(
      "schedule timeZone concurrencyPolicy suspend startingDeadlineSeconds jobTemplate successfulJobsHistoryLimit "
      "failedJobsHistoryLimit",
      in.warnings);
  CronJob cron{.job = read_workload_spec(in, spec["jobTemplate"].required(), WorkloadKind::Job),
               .time_zone = spec["timeZone"].str(),
               .overlap = static_cast<CronJob::Overlap>(spec["concurrencyPolicy"].choice(concurrency_policy_names)),
               .suspended = spec["suspend"].flag(),
               .starting_deadline = read_seconds(spec["startingDeadlineSeconds"])};
  // Before there was a field for it, the zone went in front of the schedule.
  std::string_view schedule = trim(spec["schedule"].required().text());
  if (schedule.starts_with("TZ=") || schedule.starts_with("CRON_TZ=")) {
    const std::string_view prefix = schedule.substr(0, schedule.find(' '));
    cron.time_zone = prefix.substr(prefix.find('=') + 1);
    schedule = trim(schedule.substr(prefix.size()));
  }
  cron.schedule = checked_schedule(spec["schedule"], schedule);
  cron.job.created = root["metadata"]["creationTimestamp"].time().value_or(Time{});
  if (!cron.job.run_time) cron.job.run_time = read_run_time(root["metadata"], std::nullopt);
  if (!root["metadata"]["deletionTimestamp"]) in.snapshot.cron_jobs.push_back(std::move(cron));
}

}  // namespace sim::detail
