#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/money.hpp"

namespace sim {

/// A GPU or another accelerator.
struct Device {
  std::string manufacturer;
  std::string name;
  std::int64_t count = 0;
  std::int64_t memory_mib = 0;
};

/// The availability and spot price of one instance type in one zone.
struct ZoneOffer {
  bool offered = false;
  std::optional<HourlyPrice> spot_price;
};

/// An instance type as EC2 describes it.
struct InstanceType {
  std::string name;
  std::string architecture;  ///< `amd64` or `arm64`.
  std::string hypervisor;
  std::int64_t vcpus = 0;
  std::int64_t memory_mib = 0;
  std::string cpu_manufacturer;
  std::int64_t cpu_mhz = 0;

  std::int64_t network_interfaces = 0;  ///< On the default network card.
  std::int64_t addresses_per_interface = 0;
  std::int64_t efa_interfaces = 0;
  std::int64_t branch_interfaces = 0;  ///< For pods with security groups.
  std::optional<std::int64_t> network_mbps;
  bool encrypts_in_transit = false;

  std::optional<std::int64_t> instance_store_gb;
  bool instance_store_nvme = false;
  std::optional<std::int64_t> ebs_mbps;  ///< Only for types that are EBS-optimised by default.
  std::optional<std::int64_t> ebs_attachments;
  bool ebs_shares_attachments = false;  ///< EBS volumes and network interfaces share the attachment limit.

  Device gpu;
  Device accelerator;
  std::int64_t neuron_cores = 0;

  bool supports_on_demand = true;
  bool supports_spot = true;
  std::optional<HourlyPrice> on_demand_price;  ///< A type without a price cannot be launched.
  std::vector<ZoneOffer> offers;               ///< One for each of the catalog's zones.
};

struct Zone {
  std::string name;
  std::string id;
};

/// What EC2 sells in one region.
struct Catalog {
  std::string region;
  std::vector<Zone> zones;          ///< Sorted by name.
  std::vector<InstanceType> types;  ///< Sorted by name.
  std::string price_source;
  bool on_demand_estimated = false;
  bool spot_estimated = false;
  /// Zone names differ between AWS accounts. If set, these names are not the user's, so zones are matched by id.
  bool generic_zone_names = false;
};

}  // namespace sim
