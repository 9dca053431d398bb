#include "sim/base/cron.hpp"

#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

/// Reads `maxSurge` or `maxUnavailable`. Unlike a disruption budget, these may be above 100%.
CountOrPercent read_rollout_limit(const Field& field, CountOrPercent fallback) {
  if (!field) return fallback;
  const bool percent = field.text().ends_with('%');
  const auto value = parse_integer(trim(field.text(), "%"));
  if (!value || *value < 0 || *value > std::numeric_limits<std::int32_t>::max())
    field.reject(R"(should be a count like 2, or a percentage like "25%")");
  return {*value, percent};
}

}  // namespace

std::optional<Duration> read_seconds(const Field& field) {
  constexpr double longest = std::numeric_limits<std::int32_t>::max();
  const std::optional<double> seconds = field.number();
  if (!seconds) return std::nullopt;
  return std::chrono::seconds(static_cast<std::int64_t>(std::clamp(*seconds, 0.0, longest)));
}

std::string checked_schedule(const Field& field, std::string_view schedule) {
  if (!Cron::parse(schedule))
    field.reject(R"(is not a schedule that is read; write it like "0 9 * * 1-5" or "@daily")");
  return std::string(schedule);
}

std::optional<Duration> read_run_time(const Field& metadata, std::optional<Duration> fallback) {
  const Field annotation = metadata["annotations"]["provsim/duration"];
  if (!annotation) return fallback;
  const std::optional<Duration> length = parse_duration(annotation.text());
  if (!length) annotation.reject(R"(is not a duration; write it like "90s" or "1h30m")");
  return length;
}

void read_rollout(const Field& spec, Workload& workload) {
  const bool deployment = workload.kind == WorkloadKind::Deployment;
  workload.min_ready = read_seconds(spec["minReadySeconds"]).value_or(Duration{});
  if (workload.kind == WorkloadKind::StatefulSet || workload.kind == WorkloadKind::DaemonSet) {
    workload.max_surge = {0, false};
    workload.max_unavailable = {1, false};
  }
  const Field strategy = spec[deployment ? "strategy" : "updateStrategy"];
  workload.recreates = deployment && strategy["type"].text() == "Recreate";
  workload.max_surge = read_rollout_limit(strategy["rollingUpdate"]["maxSurge"], workload.max_surge);
  workload.max_unavailable = read_rollout_limit(strategy["rollingUpdate"]["maxUnavailable"], workload.max_unavailable);
}

}  // namespace sim::detail
