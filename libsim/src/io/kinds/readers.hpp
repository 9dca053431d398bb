#pragma once

#include "io/decoder.hpp"

// One reader for each kind, each adding the decoder's current object to the snapshot.

namespace sim::detail {

// pod_spec.cpp
/// With the API server's defaults. `pod` is the whole Pod, whose status may show a resize; it is absent for a
/// template.
PodSpec read_pod_spec(Decoder& in, const Field& spec, const Field& pod);

void read_node_affinity(Decoder& in, const Field& affinity, std::vector<NodeTerm>& required,
                        std::vector<NodeTerm>& preferred);
SpreadConstraint read_spread(Decoder& in, const Field& field);

// scheduler_config.cpp
/// A profile replaces any earlier one of its name.
void read_scheduler_config(Decoder& in, const Field& root);

// node_overlays.cpp
void read_node_overlay(Decoder& in, const Field& root);

// workloads.cpp
void read_pod(Decoder& in, const Field& root);
/// `root` is the whole object, or a CronJob's `jobTemplate`.
Workload read_workload_spec(Decoder& in, const Field& root, WorkloadKind kind);
void read_workload(Decoder& in, const Field& root);
void read_service(Decoder& in, const Field& root);

// timing.cpp
/// A number of seconds, clamped to the range from zero to 68 years.
std::optional<Duration> read_seconds(const Field& field);
/// Rejects `field` unless `schedule`, which comes from it, is a cron schedule.
std::string checked_schedule(const Field& field, std::string_view schedule);
/// How long a Job's pods run, from the annotation `provsim/duration`.
std::optional<Duration> read_run_time(const Field& metadata, std::optional<Duration> fallback);
void read_rollout(const Field& spec, Workload& workload);

// scalers.cpp
/// A quantity that must be above zero.
double read_target_amount(const Field& field);
Owner read_scale_target(Decoder& in, const Field& reference);
std::optional<Scaler::Behavior> read_behavior(Decoder& in, const Field& field);
void read_hpa(Decoder& in, const Field& root);

// keda.cpp
void read_scaled_object(Decoder& in, const Field& root);

// cron_jobs.cpp
void read_cron_job(Decoder& in, const Field& root);

// controllers.cpp
/// Takes versions and settings from the pods and workloads of Karpenter, kube-scheduler and the VPC CNI.
void inspect_controller(Decoder& in, const Field& pod_spec);
/// Calls `inspect_controller` for the pod template of a Deployment or a DaemonSet.
void read_controller_settings(Decoder& in, const Field& root);
/// Rejects `source` if the value cannot be used.
void apply_karpenter_flag(Decoder& in, const Field& source, std::string_view name, std::string_view value);
void check_kubernetes_version(Decoder& in, std::string_view program, std::string_view version);

// nodes.cpp
void read_node(Decoder& in, const Field& root);
void read_csi_node(Decoder& in, const Field& root);

// storage.cpp
Claim read_claim_spec(Decoder& in, const Field& metadata, const Field& spec);
void read_claim(Decoder& in, const Field& root);
void read_volume(Decoder& in, const Field& root);
void read_storage_class(Decoder& in, const Field& root);
void read_attachment(Decoder& in, const Field& root);

// policies.cpp
void read_namespace(Decoder& in, const Field& root);
void read_disruption_budget(Decoder& in, const Field& root);
void read_limit_range(Decoder& in, const Field& root);
void read_quota(Decoder& in, const Field& root);
void read_priority_class(Decoder& in, const Field& root);
void read_runtime_class(Decoder& in, const Field& root);

// events.cpp
/// Keeps only the Events that may tell why pods have no node.
void read_event(Decoder& in, const Field& root);
std::optional<UnmetCondition> unmet_condition(const Field& root, std::string_view type);

// node_pools.cpp
void read_node_pool(Decoder& in, const Field& root);
void read_provisioner(Decoder& in, const Field& root);
void read_node_claim(Decoder& in, const Field& root);

// node_classes.cpp
/// Rejects `field` unless `name`, which comes from it, is an AMI family.
AmiFamily read_ami_family(const Field& field, std::string_view name);
KubeletSettings read_kubelet(Decoder& in, const Field& kubelet);
/// The message of a Ready condition that is there and is not true.
std::optional<std::string> why_not_ready(const Field& root);
void read_node_class(Decoder& in, const Field& root);
void read_node_template(Decoder& in, const Field& root);
/// The spec of an AWSNodeTemplate, or the same inline in a Provisioner.
NodeClass read_template_spec(Decoder& in, Symbol name, const Field& spec);

// aws_account.cpp
/// Subnets, quotas and reservations.
void read_account_facts(Decoder& in, const Field& root);
/// Reads a document without a kind: output of the AWS CLI or of Terraform.
void read_aws_output(Decoder& in, const Field& root);

// own_kinds.cpp: what a written snapshot holds beyond Kubernetes' own objects
void read_recording(Decoder& in, const Field& root);
/// Some of the warnings that a Recording holds come up again as its objects are read.
void drop_repeated_warnings(Snapshot& snapshot);
void read_karpenter_flags(Decoder& in, const Field& root);
void read_autoscaler_settings(Decoder& in, const Field& root);
void read_node_group(Decoder& in, const Field& root);
void read_aws_account(Decoder& in, const Field& root);

}  // namespace sim::detail
