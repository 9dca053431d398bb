#pragma once

#include "io/decoder.hpp"

// One reader for each kind, each adding the decoder's current object to the snapshot.

namespace sim::detail {

// pod_spec.cpp
/// With the API server's defaults. `pod` is the whole Pod, whose status may show a resize; it is lacking for a
/// template.
PodSpec read_pod_spec(Decoder& in, const Field& spec, const Field& pod);

// workloads.cpp
void read_pod(Decoder& in, const Field& root);
void read_workload(Decoder& in, const Field& root);
void read_service(Decoder& in, const Field& root);
void read_replica_bounds(Decoder& in, const Field& root);

// controllers.cpp
/// Takes versions and settings from the pods and workloads of Karpenter, kube-scheduler and the VPC CNI.
void inspect_controller(Decoder& in, const Field& pod_spec);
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
/// Keeps only those that may tell why pods have no node.
void read_event(Decoder& in, const Field& root);
std::optional<UnmetCondition> unmet_condition(const Field& root, std::string_view type);

// node_pools.cpp
void read_node_pool(Decoder& in, const Field& root);
void read_provisioner(Decoder& in, const Field& root);
void read_node_claim(Decoder& in, const Field& root);

// node_classes.cpp
KubeletSettings read_kubelet(Decoder& in, const Field& kubelet);
/// The message of a Ready condition that is there and is not true.
std::optional<std::string> why_not_ready(const Field& root);
void read_node_class(Decoder& in, const Field& root);
void read_node_template(Decoder& in, const Field& root);
/// The spec of an AWSNodeTemplate, or the same inline in a Provisioner.
NodeClass read_template_spec(Decoder& in, Symbol name, const Field& spec);

// aws_account.cpp
/// For a document without a kind.
void read_aws_output(Decoder& in, const Field& root);

}  // namespace sim::detail
