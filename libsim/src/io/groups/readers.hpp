#pragma once

#include "io/decoder.hpp"

// Node groups, from each of the tools that describe them.

namespace sim::detail {

inline constexpr std::int32_t largest_group = 100'000;

/// Returns whether the document is of groups or their launch templates.
bool read_aws_groups(Decoder& in, const Field& root);
void read_cluster_config(Decoder& in, const Field& root);
/// Returns whether the document is the output of `terraform show -json`.
bool read_terraform(Decoder& in, const Field& root);
void read_autoscaler_flags(Decoder& in, const Field& container);
void read_config_map(Decoder& in, const Field& root);
void read_group_patch(Decoder& in, const Field& root);
/// The entries of a kubelet's option such as `kube-reserved`, from its flag or from Bottlerocket's table.
std::map<std::string, std::string> kubelet_option_map(std::string_view text, std::string_view option);
std::optional<std::int64_t> max_pods_flag(std::string_view text);
/// Marks the pods and templates that eksctl's Fargate profiles will take.
void apply_fargate_profiles(Decoder& in);
std::string decode_base64(std::string_view text);
/// Takes the labels, taints and maxPods that the user data gives the kubelet.
void read_user_data(Decoder& in, std::string_view text, NodeGroup& group);

/// Sets the minimum, maximum and desired size, and rejects a minimum above the maximum.
void read_sizes(const Field& min, const Field& max, const Field& desired, NodeGroup& group);
std::optional<std::int64_t> read_gibibytes(const Field& size);
/// A list of `{key, value, effect}`, with the effect spelt as by Kubernetes or by EKS.
std::vector<Taint> read_group_taints(Decoder& in, const Field& list);
/// What EKS gives a managed group. `ami_type` is like `BOTTLEROCKET_ARM_64`.
GroupDraft draft_managed_group(Decoder& in, const Field& name, std::string_view cluster, std::string_view ami_type,
                               bool spot);
/// Any field may be absent.
NodeGroup::UpdateConfig read_update_config(const Field& count, const Field& percent, const Field& strategy);
/// Notes under `key` one of the settings that a group's nodes boot with, if the input gives it.
void read_boot_setting(const char* key, const Field& field, NodeGroup& group);
/// The first setting that is known for both versions of a group, differs, and takes new nodes.
std::optional<std::string> outdating_field(const NodeGroup& before, const NodeGroup& after);
/// The keys of the tags that only the earlier version has.
std::vector<std::string> dropped_tags(const NodeGroup& before, const NodeGroup& after);
/// Once all inputs are read: joins the drafts to each other and to their launch templates.
void assemble_groups(Decoder& in);
/// The fourth field of an ARN.
std::string region_in(const Field& arn, std::string_view otherwise = {});

}  // namespace sim::detail
