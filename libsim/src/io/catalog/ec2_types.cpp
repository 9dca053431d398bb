#include <algorithm>
#include <cmath>

#include "io/catalog/readers.hpp"
#include "io/csv.hpp"
#include "io/embedded.hpp"
#include "io/field.hpp"

namespace sim::detail {
namespace {

bool lists(const Field& list, std::string_view word) {
  return std::ranges::any_of(list.items(), [&](const Field& item) { return item.text() == word; });
}

std::optional<std::int64_t> in_thousandths(const Field& field) {
  const auto number = field.number();
  if (number && (*number < 0 || *number > 1e9)) field.reject("is out of range");
  return number ? std::optional(std::llround(*number * 1000)) : std::nullopt;
}

Device read_device(const Field& list) {
  const std::vector<Field> devices = list.items();
  if (devices.empty()) return {};
  const Field& device = devices.front();
  return {std::string(device["Manufacturer"].text("AWS")), device["Name"].str(), device["Count"].int32(0),
          device["MemoryInfo"]["SizeInMiB"].int32(0)};
}

void read_network(const Field& network, InstanceType& type) {
  const std::vector<Field> cards = network["NetworkCards"].items();
  const auto main = static_cast<std::size_t>(network["DefaultNetworkCardIndex"].int32(0));
  constexpr std::int32_t most = 10'000;
  type.network_interfaces =
      (main < cards.size() ? cards[main] : network)["MaximumNetworkInterfaces"].required().int32(0, 0, most);
  if (main < cards.size()) type.network_mbps = in_thousandths(cards[main]["BaselineBandwidthInGbps"]);
  type.addresses_per_interface = network["Ipv4AddressesPerInterface"].required().int32(0, 0, most);
  type.efa_interfaces = network["EfaInfo"]["MaximumEfaInterfaces"].int32(0);
  type.encrypts_in_transit = network["EncryptionInTransitSupported"].flag();
}

void read_disks(const Field& info, InstanceType& type) {
  type.instance_store_gb = info["InstanceStorageInfo"]["TotalSizeInGB"].integer(0, 1'000'000);
  type.instance_store_nvme =
      type.instance_store_gb && info["InstanceStorageInfo"]["NvmeSupport"].text() != "unsupported";
  const Field ebs = info["EbsInfo"];
  if (ebs["EbsOptimizedSupport"].text() == "default")
    type.ebs_mbps = ebs["EbsOptimizedInfo"]["MaximumBandwidthInMbps"].integer();
  type.ebs_attachments = ebs["MaximumEbsAttachments"].integer();
  type.ebs_shares_attachments = ebs["AttachmentLimitType"].text() == "shared" && type.hypervisor != "xen";
}

std::optional<InstanceType> read_type(const Field& info) {
  const Field processor = info["ProcessorInfo"].required();
  const bool x86 = lists(processor["SupportedArchitectures"], "x86_64");
  const Field virtualization = info["SupportedVirtualizationTypes"];
  if ((!x86 && !lists(processor["SupportedArchitectures"], "arm64")) ||
      (virtualization && !lists(virtualization, "hvm")))
    return std::nullopt;
  const Field usage = info["SupportedUsageClasses"];
  InstanceType type{.name = info["InstanceType"].required().str(),
                    .architecture = x86 ? "amd64" : "arm64",
                    .hypervisor = info["Hypervisor"].str(),
                    .vcpus = info["VCpuInfo"]["DefaultVCpus"].required().int32(1, 1),
                    .memory_mib = info["MemoryInfo"]["SizeInMiB"].required().int32(1, 1),
                    .cpu_manufacturer = processor["Manufacturer"].str(),
                    .cpu_mhz = in_thousandths(processor["SustainedClockSpeedInGhz"]).value_or(0),
                    .gpu = read_device(info["GpuInfo"]["Gpus"]),
                    .supports_on_demand = !usage || lists(usage, "on-demand"),
                    .supports_spot = !usage || lists(usage, "spot")};
  read_network(info["NetworkInfo"].required(), type);
  read_disks(info, type);
  const Field neuron = info["NeuronInfo"]["NeuronDevices"];
  type.accelerator = read_device(neuron ? neuron : info["InferenceAcceleratorInfo"]["Accelerators"]);
  for (const Field& device : neuron.items())
    type.neuron_cores += std::int64_t{device["Count"].int32(0)} * device["CoreInfo"]["Count"].int32(0);
  return type;
}

/// EC2's API does not give branch interfaces or bandwidth. Karpenter has them compiled in too.
void add_network_limits(std::vector<InstanceType>& types) {
  for (const auto& [line, cells] :
       read_csv(embedded::network_limits, "network-limits.csv", {"instance_type", "branch_interfaces", "megabits"})) {
    if (InstanceType* type = find_type(types, cells[0])) {
      type->branch_interfaces = parse_integer(cells[1]).value_or(0);
      type->network_mbps = parse_integer(cells[2]);
    }
  }
}

}  // namespace

std::vector<InstanceType> read_instance_types(const JsonFile& file, const std::vector<JsonObject>& pages) {
  std::vector<InstanceType> types;
  types.reserve(pages.size());
  Document document;
  for (const JsonObject& page : pages) {
    for (const Field& info : document.parse(file, page.text)["InstanceTypes"].required().items()) {
      if (auto type = read_type(info)) types.push_back(std::move(*type));
    }
  }
  if (!std::ranges::is_sorted(types, {}, &InstanceType::name)) std::ranges::stable_sort(types, {}, &InstanceType::name);
  const auto namesakes = [](const InstanceType& a, const InstanceType& b) { return a.name == b.name; };
  types.erase(std::unique(types.begin(), types.end(), namesakes), types.end());
  add_network_limits(types);
  return types;
}

InstanceType* find_type(std::vector<InstanceType>& types, std::string_view name) {
  const auto found = std::ranges::lower_bound(types, name, {}, &InstanceType::name);
  return found != types.end() && found->name == name ? &*found : nullptr;
}

void set_on_demand_prices(std::vector<InstanceType>& types, const std::map<std::string, HourlyPrice>& prices) {
  for (const auto& [name, price] : prices) {
    if (InstanceType* type = find_type(types, name)) type->on_demand_price = price;
  }
}

}  // namespace sim::detail
