#pragma once

#include "io/decoder.hpp"

// One reader for each kind, each adding the decoder's current object to the snapshot.

namespace sim::detail {

/// A profile replaces any earlier one of its name.
void read_scheduler_config(Decoder& in, const Field& root);
void read_node_overlay(Decoder& in, const Field& root);
void read_pod(Decoder& in, const Field& root);
void read_cron_job(Decoder& in, const Field& root);
void read_workload(Decoder& in, const Field& root);
/// How a recording stores a workload whose pods a custom controller makes itself.
inline constexpr std::string_view custom_workload_kind = "CustomWorkload";
void read_service(Decoder& in, const Field& root);
void read_hpa(Decoder& in, const Field& root);
void read_scaled_object(Decoder& in, const Field& root);
/// Calls `inspect_controller` for the pod template of a Deployment or a DaemonSet.
void read_controller_settings(Decoder& in, const Field& root);
void read_node(Decoder& in, const Field& root);
void read_csi_node(Decoder& in, const Field& root);
void read_claim(Decoder& in, const Field& root);
void read_volume(Decoder& in, const Field& root);
void read_storage_class(Decoder& in, const Field& root);
void read_attachment(Decoder& in, const Field& root);
void read_namespace(Decoder& in, const Field& root);
void read_disruption_budget(Decoder& in, const Field& root);
void read_limit_range(Decoder& in, const Field& root);
void read_quota(Decoder& in, const Field& root);
void read_priority_class(Decoder& in, const Field& root);
void read_runtime_class(Decoder& in, const Field& root);
/// Keeps only the Events that may tell why pods have no node.
void read_event(Decoder& in, const Field& root);
void read_node_pool(Decoder& in, const Field& root);
void read_provisioner(Decoder& in, const Field& root);
void read_node_claim(Decoder& in, const Field& root);
void read_node_class(Decoder& in, const Field& root);
void read_node_template(Decoder& in, const Field& root);
void read_auto_node_class(Decoder& in, const Field& root);
void read_eni_config(Decoder& in, const Field& root);
/// Reads a document without a kind: output of the AWS CLI or of Terraform.
void read_aws_output(Decoder& in, const Field& root);
/// A capacity reservation's own fields are held among its tags, so that selector terms match both alike. No real tag
/// of a user may begin with `aws:`.
inline constexpr std::string_view match_criteria_tag = "aws:instanceMatchCriteria";
inline constexpr std::string_view owner_tag = "aws:ownerID";

void read_recording(Decoder& in, const Field& root);
void read_observations(Decoder& in, const Field& root);
void read_karpenter_flags(Decoder& in, const Field& root);
void read_autoscaler_settings(Decoder& in, const Field& root);
void read_node_group(Decoder& in, const Field& root);
void read_aws_account(Decoder& in, const Field& root);
void read_commitments(Decoder& in, const Field& root);
/// Returns whether `root` is the AWS CLI's list of Savings Plans, of their rates, or of Reserved Instances.
bool read_aws_commitments(Decoder& in, const Field& root);
/// Warns of commitments and rates that have no effect, once the clock is set.
void check_commitments(Decoder& in);
/// Any field may be absent. Kubernetes' parameters have numbers as text.
EbsSettings read_ebs_settings(const Field& type, const Field& iops, const Field& throughput);

// The parts that several kinds share.

/// With the API server's defaults. `pod` is the whole Pod, whose status may show a resize; it is absent for a
/// template.
PodSpec read_pod_spec(Decoder& in, const Field& spec, const Field& pod);
void read_affinity(Decoder& in, const Field& affinity, PodSpec& spec);
void read_node_affinity(Decoder& in, const Field& affinity, std::vector<NodeTerm>& required,
                        std::vector<NodeTerm>& preferred);
SpreadConstraint read_spread(Decoder& in, const Field& field);
/// What a Pod and a template have in common. An ephemeral volume's claim is named after its volume.
Pod read_pod_parts(Decoder& in, const Field& holder, const Field& pod, std::vector<Claim>& ephemeral);
/// `root` has the `metadata` and `spec` of a workload: it is the whole object, or a CronJob's `jobTemplate`.
Workload read_workload_spec(Decoder& in, const Field& root, WorkloadKind kind);
/// Tells the user that the current object is suspended, and so makes no pods.
void note_suspension(Decoder& in, const Field& root);
/// A quantity that must be above zero.
double read_target_amount(const Field& field);
Owner read_scale_target(Decoder& in, const Field& reference);
std::optional<Scaler::Behavior> read_behavior(const Field& field);
/// Takes versions and settings from the pods and workloads of Karpenter, kube-scheduler and the VPC CNI.
void inspect_controller(Decoder& in, const Field& pod_spec);
/// Rejects `source` if the value cannot be used.
void apply_karpenter_flag(Decoder& in, const Field& source, std::string_view name, std::string_view value);
Claim read_claim_spec(Decoder& in, const Field& metadata, const Field& spec);
std::optional<UnmetCondition> unmet_condition(const Field& root, std::string_view type);
/// Returns nullopt for `Never`, and `fallback` for a field that is absent.
std::optional<Duration> read_duration_or_never(const Field& field, std::optional<Duration> fallback);
/// Rejects `field` unless `name`, which comes from it, is an AMI family.
AmiFamily read_ami_family(const Field& field, std::string_view name);
KubeletSettings read_kubelet(Decoder& in, const Field& kubelet);
std::vector<AwsSelectorTerm> read_selector_terms(Decoder& in, const Field& terms);
/// Also notes what later inputs have changed.
void read_class_status(Decoder& in, const Field& root, NodeClass& node_class);
/// Sets `boot_kubelet`, once the class has its family and its own kubelet settings.
void read_class_user_data(Decoder& in, const Field& user_data, NodeClass& node_class);
/// Finds the subnets of the classes that are new or whose `subnetSelectorTerms` have changed, once all are known.
void reselect_subnets(Decoder& in);
/// Notes the zones in which a class has none of its earlier subnets left.
void note_left_zones(Decoder& in, const std::vector<NodeClass::Subnet>& earlier, NodeClass& node_class);
/// Takes one of the VPC CNI's environment variables.
void read_cni_setting(std::string_view name, const Field& value, CniSettings& cni);
/// Works out what the change from `before` to `after` means for the nodes of a class, which is read from `after`.
void note_class_edits(Decoder& in, const Field& before, const Field& after, NodeClass& node_class);
/// The message of a Ready condition that is there and is not true.
std::optional<std::string> why_not_ready(const Field& root);
/// The spec of an AWSNodeTemplate, or the same inline in a Provisioner.
NodeClass read_template_spec(Decoder& in, Symbol name, const Field& spec);

// auto_mode.cpp
Symbol auto_class_symbol(Decoder& in, Symbol name);
/// Points a pool at a NodeClass, and gives it Auto Mode's defaults.
void make_auto_pool(Decoder& in, Symbol class_name, NodePool& pool);
void limit_node_life(Decoder& in, NodePool& pool);
/// Adds the built-in pools that eksctl's `autoModeConfig` asks for.
void read_auto_mode_config(Decoder& in, const Field& config);
/// EKS creates the NodeClass `default`, so a pool may name it though the inputs lack it.
void add_default_auto_class(Decoder& in);
/// For manifests alone.
void assume_auto_mode_objects(Decoder& in);

/// Warns if a program runs in another release than the modelled one.
void check_version(Decoder& in, std::string_view program, std::string_view version, std::string_view modelled);

}  // namespace sim::detail
