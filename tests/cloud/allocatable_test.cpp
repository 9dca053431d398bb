#include "sim/analysis/instance_types.hpp"
#include "sim/model/resources.hpp"

#include "support/run.hpp"

namespace test {
namespace {

sim::TypeListing::Entry type_under(const std::string& name, const Objects& objects = {}) {
  return sim::list_instance_types(parse(objects), catalog(), {.names = {name}}).types.at(0);
}

/// CPU, memory, disk and pods.
std::string allocatable_of(const std::string& name, const Objects& objects = {}) {
  const sim::Amounts amounts = type_under(name, objects).allocatable;
  const auto quantity = [&](const char* resource) {
    return sim::detail::format_amount(resource, amounts.at(resource));
  };
  return fmt::format("{} {} {} {}", quantity("cpu"), quantity("memory"), quantity("ephemeral-storage"),
                     quantity("pods"));
}

TEST(Allocatable, MatchesValuesSeenOnRealNodeClaims) {
  EXPECT_EQ(allocatable_of("m7i-flex.2xlarge"), "7910m 29317Mi 17Gi 58");
  EXPECT_EQ(allocatable_of("t3.medium"), "1930m 3246Mi 17Gi 17");
}

TEST(Allocatable, GravitonLosesSixtyFourMebibytesFirst) {
  EXPECT_EQ(allocatable_of("a1.2xlarge"), "7910m 14103Mi 17Gi 58");
}

TEST(Allocatable, OnlyBottlerocketReservesMemoryByMaxPods) {
  const auto with_family = [](const std::string& family) {
    return Objects{node_class("amiFamily: " + family + ", kubelet: {maxPods: 110}")};
  };
  EXPECT_EQ(allocatable_of("t3.medium", with_family("AL2")), "1930m 3246Mi 17Gi 110");
  EXPECT_EQ(allocatable_of("t3.medium", with_family("Bottlerocket")), "1930m 2223Mi 17Gi 110");
}

TEST(Allocatable, PodsPerCoreCapsThePodsExceptOnBottlerocket) {
  EXPECT_EQ(type_under("t3.medium", {node_class("kubelet: {podsPerCore: 4}")}).allocatable["pods"], 8);
  EXPECT_EQ(
      type_under("t3.medium", {node_class("amiFamily: Bottlerocket, kubelet: {podsPerCore: 4}")}).allocatable["pods"],
      17);
}

TEST(Allocatable, KubeletSettingsReplaceTheDefaultReservations) {
  const std::string kubelet =
      "kubelet: {kubeReserved: {cpu: 200m, memory: 500Mi}, systemReserved: {memory: 88Mi}, evictionHard: "
      "{memory.available: 200Mi, nodefs.available: 5%}}";
  EXPECT_EQ(allocatable_of("t3.medium", {node_class(kubelet)}), "1800m 3000Mi 18Gi 17");
}

TEST(Allocatable, TheDiskIsTheFamilysDataVolumeOrTheInstanceStore) {
  const std::string disks =
      "blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 100Gi}}, {deviceName: /dev/xvdb, ebs: "
      "{volumeSize: 50Gi}}]";
  EXPECT_THAT(allocatable_of("m5d.large", {node_class(disks)}), HasSubstr(" 89Gi "));
  EXPECT_THAT(allocatable_of("m5d.large", {node_class("amiFamily: Bottlerocket, " + disks)}), HasSubstr(" 44Gi "));
  EXPECT_EQ(type_under("m5d.large", {node_class("instanceStorePolicy: RAID0, " + disks)}).capacity["ephemeral-storage"],
            75'000'000'000);
}

TEST(Allocatable, AcceleratorsAreResourcesAndLabels) {
  auto gpu = type_under("g5.12xlarge");
  EXPECT_EQ(gpu.allocatable["nvidia.com/gpu"], 4);
  EXPECT_EQ(gpu.labels["karpenter.k8s.aws/instance-gpu-name"], "a10g");
  auto neuron = type_under("inf2.xlarge");
  EXPECT_EQ(neuron.allocatable["aws.amazon.com/neuroncore"], 2);
  EXPECT_EQ(neuron.labels["karpenter.k8s.aws/instance-accelerator-manufacturer"], "aws");
}

TEST(TypeListing, FiltersByLabelsAndByWhatAPoolCanLaunch) {
  sim::Snapshot snapshot = parse(karpenter());
  const auto names = [&](const std::string& selector, const std::string& pool_name) {
    const sim::TypeFilter filter{.labels = sim::parse_type_selector(selector, snapshot.symbols), .pool = pool_name};
    return sim::detail::map_to_vector(sim::list_instance_types(snapshot, catalog(), filter).types,
                                      &sim::TypeListing::Entry::name);
  };
  EXPECT_THAT(names("family in (m5, m6g), cpu<3, arch!=amd64, !gpu-count", ""), ElementsAre("m6g.large", "m6g.medium"));
  EXPECT_THAT(names("cpu<5", "main"), ElementsAre("m5.large", "m5.xlarge"));
  EXPECT_THAT(error_of([&] { names("colour=red", ""); }), HasSubstr("colour is not a label of instance types"));
  EXPECT_THAT(error_of([&] { names("", "other"); }), HasSubstr("NodePool other is not in the inputs, which have main"));
}

}  // namespace
}  // namespace test
