#include "io/dump/writers.hpp"

namespace sim::detail::recording {
namespace {

void put_rollout(Json& spec, const Workload& workload) {
  const bool deployment = workload.kind == WorkloadKind::Deployment;
  Json strategy{{"type", "RollingUpdate"}};
  if (deployment ? workload.recreates : !workload.rolls_out) strategy["type"] = deployment ? "Recreate" : "OnDelete";
  if (!workload.recreates) {
    Json& pace = strategy["rollingUpdate"];
    if (workload.kind != WorkloadKind::StatefulSet) pace["maxSurge"] = count_json(workload.max_surge);
    pace["maxUnavailable"] = count_json(workload.max_unavailable);
    if (workload.partition != 0) pace["partition"] = workload.partition;
  }
  spec[deployment ? "strategy" : "updateStrategy"] = std::move(strategy);
  put(spec, "paused", deployment && !workload.rolls_out);
}

void put_stateful_parts(Json& spec, const Workload& workload) {
  if (!workload.ordered) spec["podManagementPolicy"] = "Parallel";
  if (workload.first_ordinal != 0) spec["ordinals"]["start"] = workload.first_ordinal;
  for (const Claim& claim : workload.claim_templates) {
    spec["volumeClaimTemplates"].push_back(
        {{"metadata", {{"name", claim.name.text()}}}, {"spec", claim_spec_json(claim)}});
  }
}

Json workload_selector(const Workload& workload) {
  Json json = selector_json(workload.selector);
  return workload.kind == WorkloadKind::ReplicationController ? json.value("matchLabels", Json::object()) : json;
}

Json workload_spec(const Workload& workload) {
  const WorkloadKind kind = workload.kind;
  Json spec;
  if (kind != WorkloadKind::DaemonSet) spec[kind == WorkloadKind::Job ? "parallelism" : "replicas"] = workload.replicas;
  put(spec, "completions", workload.completions_left);
  put_seconds(spec, "activeDeadlineSeconds", workload.deadline);
  spec["selector"] = workload_selector(workload);
  if (workload.min_ready != Duration{}) put_seconds(spec, "minReadySeconds", workload.min_ready);
  if (kind == WorkloadKind::Deployment || kind == WorkloadKind::StatefulSet || kind == WorkloadKind::DaemonSet)
    put_rollout(spec, workload);
  if (kind == WorkloadKind::StatefulSet) put_stateful_parts(spec, workload);
  spec["template"] = template_json(workload);
  return spec;
}

Json workload_head(const Workload& workload, std::string_view kind) {
  Json json = new_object(api_version_of(workload.kind), kind, workload.name.text(), workload.ns);
  put_time(json["metadata"], "creationTimestamp", workload.created);
  if (workload.run_time) annotate(json, "provsim/duration", duration_text(*workload.run_time));
  return json;
}

Json cron_job_json(const CronJob& cron) {
  Json json = workload_head(cron.job, "CronJob");
  Json& spec = json["spec"];
  spec["schedule"] = cron.schedule;
  put(spec, "timeZone", cron.time_zone);
  spec["concurrencyPolicy"] = name_in(concurrency_policy_names, cron.overlap);
  put(spec, "suspend", cron.suspended);
  put_seconds(spec, "startingDeadlineSeconds", cron.starting_deadline);
  spec["jobTemplate"]["spec"] = workload_spec(cron.job);
  return json;
}

}  // namespace

std::string_view api_version_of(WorkloadKind kind) {
  switch (kind) {
    case WorkloadKind::Deployment:
    case WorkloadKind::ReplicaSet:
    case WorkloadKind::StatefulSet:
    case WorkloadKind::DaemonSet: return "apps/v1";
    case WorkloadKind::Job: return "batch/v1";
    case WorkloadKind::Other: return "";
    default: return "v1";
  }
}

void write_workloads(const Snapshot& snapshot, List& list) {
  for (const Workload& workload : snapshot.workloads) {
    if (workload.absent) continue;
    Json json = workload_head(workload, to_string(workload.kind));
    if (workload.terminating) mark_deleted(json, snapshot.now);
    put_owner(json, snapshot, workload.ns, workload.owner);
    json["spec"] = workload_spec(workload);
    put_run_state(json, "resized", workload.resized);
    if (workload.outdated_spec) put_run_state(json, "outdatedSpec", spec_json(*workload.outdated_spec));
    list.add(json);
  }
  for (const CronJob& cron : snapshot.cron_jobs) {
    if (!cron.job.absent) list.add(cron_job_json(cron));
  }
  for (const Service& service : snapshot.services) {
    Json json = new_object("v1", "Service", service.name.text(), service.ns);
    json["spec"]["selector"] = label_map(service.selector);
    list.add(json);
  }
}

}  // namespace sim::detail::recording
