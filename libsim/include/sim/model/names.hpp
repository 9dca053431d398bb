#pragma once

#include <array>
#include <string_view>

#include "sim/base/symbol.hpp"

// Well-known strings of Kubernetes, Karpenter and AWS, as constants that every symbol table contains.

namespace sim::detail {

inline constexpr auto known_entries = [] {
  constexpr std::array texts{
      "cpu",
      "memory",
      "ephemeral-storage",
      "pods",
      "nodes",
      "storage",
      "nvidia.com/gpu",
      "amd.com/gpu",
      "habana.ai/gaudi",
      "aws.amazon.com/neuron",
      "aws.amazon.com/neuroncore",
      "vpc.amazonaws.com/efa",
      "vpc.amazonaws.com/pod-eni",
      "vpc.amazonaws.com/PrivateIPv4Address",
      "kubernetes.io/hostname",
      "kubernetes.io/arch",
      "kubernetes.io/os",
      "topology.kubernetes.io/zone",
      "topology.kubernetes.io/region",
      "node.kubernetes.io/instance-type",
      "beta.kubernetes.io/arch",
      "beta.kubernetes.io/os",
      "failure-domain.beta.kubernetes.io/zone",
      "failure-domain.beta.kubernetes.io/region",
      "beta.kubernetes.io/instance-type",
      "topology.ebs.csi.aws.com/zone",
      "topology.k8s.aws/zone-id",
      "kubernetes.io/metadata.name",
      "pod-template-hash",
      "controller-revision-hash",
      "karpenter.sh/nodepool",
      "karpenter.sh/capacity-type",
      "karpenter.sh/registered",
      "karpenter.sh/initialized",
      "karpenter.k8s.aws/ec2nodeclass",
      "karpenter.k8s.aws/instance-tenancy",
      "karpenter.k8s.aws/capacity-reservation-id",
      "karpenter.k8s.aws/capacity-reservation-type",
      "karpenter.k8s.aws/capacity-reservation-interruptible",
      "true",
      "false",
      "spot",
      "on-demand",
      "reserved",
      "default",
      "ebs.csi.aws.com",
      "node.kubernetes.io/not-ready",
      "node.kubernetes.io/unreachable",
      "node.kubernetes.io/unschedulable",
      "eks.amazonaws.com/capacityType",
      "eks.amazonaws.com/nodegroup",
      "alpha.eksctl.io/nodegroup-name",
  };
  std::array<SymbolEntry, texts.size()> entries;
  for (std::uint32_t i = 0; i < texts.size(); ++i) entries[i] = {.id = i + 1, .text = texts[i]};
  return entries;
}();

/// The constant for `text`. Fails to compile if `known_entries` lacks it.
constexpr Symbol known(std::string_view text) {
  std::size_t index = 0;
  while (known_entries.at(index).text != text) ++index;
  return Symbol(known_entries[index]);
}

namespace resource {
inline constexpr Symbol cpu = known("cpu");
inline constexpr Symbol memory = known("memory");
inline constexpr Symbol ephemeral_storage = known("ephemeral-storage");
inline constexpr Symbol pods = known("pods");
inline constexpr Symbol nodes = known("nodes");
inline constexpr Symbol storage = known("storage");
inline constexpr Symbol nvidia_gpu = known("nvidia.com/gpu");
inline constexpr Symbol amd_gpu = known("amd.com/gpu");
inline constexpr Symbol gaudi = known("habana.ai/gaudi");
inline constexpr Symbol neuron = known("aws.amazon.com/neuron");
inline constexpr Symbol neuron_core = known("aws.amazon.com/neuroncore");
inline constexpr Symbol efa = known("vpc.amazonaws.com/efa");
inline constexpr Symbol pod_eni = known("vpc.amazonaws.com/pod-eni");
inline constexpr Symbol private_ipv4 = known("vpc.amazonaws.com/PrivateIPv4Address");
}  // namespace resource

namespace label {
inline constexpr Symbol hostname = known("kubernetes.io/hostname");
inline constexpr Symbol arch = known("kubernetes.io/arch");
inline constexpr Symbol os = known("kubernetes.io/os");
inline constexpr Symbol zone = known("topology.kubernetes.io/zone");
inline constexpr Symbol region = known("topology.kubernetes.io/region");
inline constexpr Symbol instance_type = known("node.kubernetes.io/instance-type");
inline constexpr Symbol beta_arch = known("beta.kubernetes.io/arch");
inline constexpr Symbol beta_os = known("beta.kubernetes.io/os");
inline constexpr Symbol beta_zone = known("failure-domain.beta.kubernetes.io/zone");
inline constexpr Symbol beta_region = known("failure-domain.beta.kubernetes.io/region");
inline constexpr Symbol beta_instance_type = known("beta.kubernetes.io/instance-type");
inline constexpr Symbol ebs_zone = known("topology.ebs.csi.aws.com/zone");
inline constexpr Symbol zone_id = known("topology.k8s.aws/zone-id");
inline constexpr Symbol namespace_name = known("kubernetes.io/metadata.name");
inline constexpr Symbol template_hash = known("pod-template-hash");
inline constexpr Symbol revision_hash = known("controller-revision-hash");
inline constexpr Symbol pool = known("karpenter.sh/nodepool");
inline constexpr Symbol capacity_type = known("karpenter.sh/capacity-type");
inline constexpr Symbol eks_capacity_type = known("eks.amazonaws.com/capacityType");
inline constexpr Symbol eks_group = known("eks.amazonaws.com/nodegroup");
inline constexpr Symbol eksctl_group = known("alpha.eksctl.io/nodegroup-name");
inline constexpr Symbol registered = known("karpenter.sh/registered");
inline constexpr Symbol initialized = known("karpenter.sh/initialized");
inline constexpr Symbol node_class = known("karpenter.k8s.aws/ec2nodeclass");
inline constexpr Symbol tenancy = known("karpenter.k8s.aws/instance-tenancy");
inline constexpr Symbol reservation_id = known("karpenter.k8s.aws/capacity-reservation-id");
inline constexpr Symbol reservation_type = known("karpenter.k8s.aws/capacity-reservation-type");
inline constexpr Symbol reservation_interruptible = known("karpenter.k8s.aws/capacity-reservation-interruptible");
}  // namespace label

namespace value {
inline constexpr Symbol yes = known("true");
inline constexpr Symbol no = known("false");
inline constexpr Symbol spot = known("spot");
inline constexpr Symbol on_demand = known("on-demand");
inline constexpr Symbol reserved = known("reserved");
inline constexpr Symbol default_name = known("default");
inline constexpr Symbol ebs_driver = known("ebs.csi.aws.com");
inline constexpr Symbol not_ready_taint = known("node.kubernetes.io/not-ready");
inline constexpr Symbol unreachable_taint = known("node.kubernetes.io/unreachable");
inline constexpr Symbol unschedulable_taint = known("node.kubernetes.io/unschedulable");
}  // namespace value

}  // namespace sim::detail

namespace sim {

/// A symbol table for one snapshot and all that is derived from it.
inline Symbols make_symbols() { return Symbols(detail::known_entries); }

}  // namespace sim
