#include <algorithm>

#include "sim/base/cron.hpp"

#include "io/kinds/readers.hpp"
#include "io/kinds/writers.hpp"
#include "io/refuse.hpp"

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

/// How long a Job's pods run, from the annotation `provsim/duration`.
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
  workload.recreates = strategy["type"].text() == "Recreate";
  workload.max_surge = read_rollout_limit(strategy["rollingUpdate"]["maxSurge"], workload.max_surge);
  workload.max_unavailable = read_rollout_limit(strategy["rollingUpdate"]["maxUnavailable"], workload.max_unavailable);
}

void read_stateful_parts(Decoder& in, const Field& spec, Workload& workload) {
  for (const Field& claim : spec["volumeClaimTemplates"].items()) {
    workload.claim_templates.push_back(read_claim_spec(in, claim["metadata"], claim["spec"]));
    workload.claim_templates.back().name = in.symbol(claim["metadata"]["name"].required());
  }
  workload.partition = spec["updateStrategy"]["rollingUpdate"]["partition"].int32(0);
  workload.first_ordinal = spec["ordinals"]["start"].int32(0);
  if (const Field at_once = spec["updateStrategy"]["rollingUpdate"]["maxUnavailable"]; at_once.text("1") != "1")
    at_once.warn_unmodelled(
        "the feature gate MaxUnavailableStatefulSet is taken to be off, so pods are replaced one at a time");
  workload.ordered = !spec["podManagementPolicy"].chooses("Parallel", "OrderedReady");
}

constexpr std::array<std::string_view, 4> failure_action_names{"Count", "Ignore", "FailJob", "FailIndex"};

/// An evicted pod has the condition `DisruptionTarget`. The code with which it exits is not known.
void read_failure_rules(const Field& root, Workload& job) {
  const Field spec = root["spec"];
  const Field per_index = spec["backoffLimitPerIndex"];
  per_index.warn_unmodelled("an evicted pod of an index is always replaced");
  job.failures_left = std::max(spec["backoffLimit"].int32(per_index ? std::numeric_limits<std::int32_t>::max() : 6) -
                                   root["status"]["failed"].int32(0),
                               0);
  const auto is_disruption = [](const Field& pattern) {
    return pattern["type"].text() == "DisruptionTarget" && pattern["status"].text("True") == "True";
  };
  for (const Field& rule : spec["podFailurePolicy"]["rules"].items()) {
    if (std::ranges::none_of(rule["onPodConditions"].items(), is_disruption)) continue;
    const std::size_t action = rule["action"].choice(failure_action_names);
    if (failure_action_names.at(action) != "FailIndex") job.on_eviction = static_cast<Workload::OnEviction>(action);
    return;
  }
}

/// The time that each pod of a Job took, if the whole Job ran from `start` to `end`. Its pods run in waves.
std::optional<Duration> run_time_between(const Field& start, const Field& end, const Field& spec) {
  const std::optional<Time> from = start.time();
  const std::optional<Time> to = end.time();
  if (!from || !to || *to < *from) return std::nullopt;
  const std::int64_t parallelism = std::max(spec["parallelism"].int32(1), 1);
  return (*to - *from) / std::max<std::int64_t>((spec["completions"].int32(1) + parallelism - 1) / parallelism, 1);
}

void read_job_parts(const Field& root, Workload& workload) {
  const auto holds = [&](std::string_view type) { return find_condition(root, type)["status"].text() == "True"; };
  const std::int64_t succeeded = root["status"]["succeeded"].int32(0);
  if (const auto completions = root["spec"]["completions"].integer()) {
    workload.completions_left = std::max<std::int64_t>(*completions - succeeded, 0);
  } else if (succeeded > 0 || !root["spec"]["parallelism"]) {  // it runs until any one pod succeeds
    workload.completions_left = succeeded > 0 ? 0 : 1;
  }
  if (root["spec"]["suspend"].flag() || holds("Complete") || holds("Failed") || holds("FailureTarget"))
    workload.completions_left = 0;
  workload.deadline = read_seconds(root["spec"]["activeDeadlineSeconds"]);
  workload.run_time =
      read_run_time(root["spec"]["template"]["metadata"], read_run_time(root["metadata"], std::nullopt));
  workload.observed_run_time =
      run_time_between(root["status"]["startTime"], root["status"]["completionTime"], root["spec"]);
  read_failure_rules(root, workload);
}

std::int64_t replicas_of(const Field& root, WorkloadKind kind) {
  return root["spec"][kind == WorkloadKind::Job ? "parallelism" : "replicas"].int32(1);
}

bool rolls_out(const Field& spec, WorkloadKind kind) {
  if (kind == WorkloadKind::Deployment) return !spec["paused"].flag();
  if (kind == WorkloadKind::ReplicaSet) return static_cast<bool>(spec["updateStrategy"]);  // only a custom one has it
  return (kind == WorkloadKind::StatefulSet || kind == WorkloadKind::DaemonSet) &&
         spec["updateStrategy"]["type"].text() != "OnDelete";
}

void compare_with_original(Decoder& in, const Field& original, Workload& workload) {
  std::vector<Claim> ephemeral;
  const Pod before = read_pod_parts(in, original["spec"]["template"], original[""], ephemeral);
  if (workload.kind != WorkloadKind::Job && workload.pod.labels.empty() && !before.labels.empty()) {
    refuse(
        "{}: {} {}/{} has no selector or labels, so it looks like a patch of the earlier one; give the whole object, "
        "or the output of `kubectl kustomize`",
        in.object().file->name(), in.object().kind_name, workload.ns, workload.name);
  }
  workload.resized = replicas_of(original, workload.kind) != workload.replicas;
  const bool same =
      before.spec == workload.pod.spec && before.labels == workload.pod.labels && before.claims == workload.pod.claims;
  if (!same && workload.rolls_out) workload.outdated_spec = before.spec;
}

void put_rollout(Json& spec, const Workload& workload) {
  const bool deployment = workload.kind == WorkloadKind::Deployment;
  Json strategy{{"type", "RollingUpdate"}};
  if (!deployment && !workload.rolls_out) strategy["type"] = "OnDelete";
  if (workload.recreates) strategy["type"] = "Recreate";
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
  if (workload.failures_left != Workload{}.failures_left) spec["backoffLimit"] = workload.failures_left;
  if (workload.on_eviction != Workload::OnEviction::Count) {
    spec["podFailurePolicy"]["rules"].push_back({{"action", name_in(failure_action_names, workload.on_eviction)},
                                                 {"onPodConditions", Json::array({{{"type", "DisruptionTarget"}}})}});
  }
  spec["selector"] = workload_selector(workload);
  if (workload.min_ready != Duration{}) put_seconds(spec, "minReadySeconds", workload.min_ready);
  if (kind == WorkloadKind::Deployment || kind == WorkloadKind::StatefulSet || kind == WorkloadKind::DaemonSet ||
      (workload.id().is_custom() && workload.rolls_out))
    put_rollout(spec, workload);
  if (kind == WorkloadKind::StatefulSet) put_stateful_parts(spec, workload);
  spec["template"] = template_json(workload);
  return spec;
}

Json workload_head(const Workload& workload, std::string_view kind) {
  Json json = new_object(api_version_of(workload.kind), kind, workload.name.text(), workload.ns);
  put_time(json["metadata"], "creationTimestamp", workload.created);
  if (workload.run_time) annotate(json, "provsim/duration", duration_text(*workload.run_time));
  if (workload.observed_run_time) put_run_state(json, "observedRunTime", duration_text(*workload.observed_run_time));
  return json;
}

/// A custom workload has no object of its own in a cluster, so it gets a kind of provsim's. Two custom resources of
/// different kinds may share a name, which the name of the object must not.
void put_operator_parts(Json& json, const Workload& workload) {
  if (workload.pods_per_replica != 1) put_run_state(json, "podsPerReplica", workload.pods_per_replica);
  put_run_state(json, "blueGreen", workload.blue_green);
  if (!workload.template_source.name.empty())
    put_run_state(json, "templateSource", reference_json(workload.template_source));
  if (workload.custom_kind.empty()) return;
  json["apiVersion"] = "provsim/v1";
  json["kind"] = custom_workload_kind;
  json["metadata"]["name"] = fmt::format("{}.{}", workload.name, workload.custom_kind);
  put_run_state(json, "name", workload.name.text());
  put_run_state(json, "customKind", workload.custom_kind.text());
  put_run_state(json, "actsLike", to_string(workload.kind));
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
  if (cron.last_scheduled) json["status"]["lastScheduleTime"] = time_text(*cron.last_scheduled);
  return json;
}

}  // namespace

Workload read_workload_spec(Decoder& in, const Field& root, WorkloadKind kind) {
  const Field metadata = root["metadata"];
  const Field spec = root["spec"].required();
  Workload workload{.kind = kind,
                    .name = in.name(),
                    .ns = in.ns(),
                    .owner = in.owner(metadata),
                    .created = metadata["creationTimestamp"].time().value_or(Time{}),
                    .terminating = static_cast<bool>(metadata["deletionTimestamp"])};
  if (workload.kind == WorkloadKind::Job) {
    spec.expect_only(
        "parallelism completions completionMode selector manualSelector template suspend backoffLimit "
        "backoffLimitPerIndex maxFailedIndexes activeDeadlineSeconds ttlSecondsAfterFinished podFailurePolicy "
        "podReplacementPolicy successPolicy managedBy");
  } else {
    spec.expect_only(
        "replicas selector template strategy updateStrategy minReadySeconds revisionHistoryLimit paused "
        "progressDeadlineSeconds serviceName volumeClaimTemplates podManagementPolicy ordinals "
        "persistentVolumeClaimRetentionPolicy");
  }
  workload.replicas = replicas_of(root, workload.kind);
  workload.rolls_out = rolls_out(spec, workload.kind);
  const Field pod_template = spec["template"].required();
  pod_template.expect_only("metadata spec");
  workload.pod = read_pod_parts(in, pod_template, root[""], workload.ephemeral_claims);
  const bool plain_selector = workload.kind == WorkloadKind::ReplicationController && spec["selector"];
  workload.selector = plain_selector ? Selector::of(in.labels(spec["selector"]))
                                     : in.label_selector(spec["selector"]).value_or(Selector::of(workload.pod.labels));

  // A Job's selector is generated, along with labels that a manifest does not have.
  if (workload.kind != WorkloadKind::Job && !workload.selector.matches(workload.pod.labels)) {
    spec["selector"].reject("does not select the template's pods; give spec.template.metadata.labels the same labels");
  }
  if (workload.kind == WorkloadKind::StatefulSet) read_stateful_parts(in, spec, workload);
  if (workload.kind == WorkloadKind::Job) read_job_parts(root, workload);
  read_rollout(spec, workload);
  return workload;
}

void read_workload(Decoder& in, const Field& root) {
  const Field custom = in.object().kind_name == custom_workload_kind ? root["status"]["provsim"].required() : root[""];
  const WorkloadKind kind = workload_kind(custom["actsLike"].text(in.object().kind_name));
  if (kind == WorkloadKind::Other || kind == WorkloadKind::Node) custom["actsLike"].reject("is not a kind of workload");
  Workload workload = read_workload_spec(in, root, kind);
  if (custom) {
    workload.name = in.symbol(custom["name"].required());
    workload.custom_kind = in.symbol(custom["customKind"].required());
  }
  if (const auto original = in.original()) compare_with_original(in, *original, workload);
  if (workload.kind == WorkloadKind::Job && root["spec"]["suspend"].flag()) note_suspension(in, root);
  const Field run_state = root["status"]["provsim"];
  workload.resized |= run_state["resized"].flag();
  workload.pods_per_replica = run_state["podsPerReplica"].int32(1);
  workload.blue_green = run_state["blueGreen"].flag();
  if (const Field source = run_state["templateSource"]) workload.template_source = in.reference(source);
  workload.observed_run_time = read_duration_or_never(run_state["observedRunTime"], workload.observed_run_time);
  if (const Field spec = run_state["outdatedSpec"]; spec && workload.rolls_out)
    workload.outdated_spec = in.share(read_pod_spec(in, spec, root[""]));
  in.expects_pods |= root["status"]["readyReplicas"].int32(0) > 0;
  in.snapshot.workloads.push_back(std::move(workload));
}

void note_suspension(Decoder& in, const Field& root) {
  in.warn(fmt::format("a suspended {} makes no pods, so it is left out", in.object().kind_name));
  if (root["metadata"]["labels"]["kueue.x-k8s.io/queue-name"])
    in.omit("it waits in a queue of Kueue, which is not modelled");
}

void read_service(Decoder& in, const Field& root) {
  in.snapshot.services.push_back({in.name(), in.ns(), in.labels(root["spec"]["selector"])});
}

void read_cron_job(Decoder& in, const Field& root) {
  const Field spec = root["spec"].required();
  spec.expect_only(
      "schedule timeZone concurrencyPolicy suspend startingDeadlineSeconds jobTemplate successfulJobsHistoryLimit "
      "failedJobsHistoryLimit");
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
  cron.schedule = Cron::period_of(schedule) ? std::string(schedule) : checked_schedule(spec["schedule"], schedule);
  const Field status = root["status"];
  cron.last_scheduled = status["lastScheduleTime"].time();
  cron.job.observed_run_time = read_duration_or_never(
      status["provsim"]["observedRunTime"],
      status["active"].items().empty()
          ? run_time_between(status["lastScheduleTime"], status["lastSuccessfulTime"], spec["jobTemplate"]["spec"])
          : std::nullopt);
  cron.job.created = root["metadata"]["creationTimestamp"].time().value_or(Time{});
  if (!cron.job.run_time) cron.job.run_time = read_run_time(root["metadata"], std::nullopt);
  if (!root["metadata"]["deletionTimestamp"]) in.snapshot.cron_jobs.push_back(std::move(cron));
}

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
    put_owner(json, workload.owner);
    json["spec"] = workload_spec(workload);
    put_run_state(json, "resized", workload.resized);
    put_operator_parts(json, workload);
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

}  // namespace sim::detail
