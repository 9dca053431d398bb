#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/model/requirement.hpp"

namespace sim {

struct Subnet {
  Symbol id;
  Symbol zone;
  Symbol zone_id;
  std::int64_t free_addresses = 0;
  Labels tags;
};

/// One of EC2's Service Quotas.
struct ServiceQuota {
  std::string code;
  std::int64_t value = 0;
};

struct CapacityReservation {
  Symbol id;
  Symbol instance_type;
  Symbol zone;
  Symbol kind;  ///< `default` or `capacity-block`.
  bool interruptible = false;
  std::int64_t available = 0;
  Labels tags;
};

/// The AWS account, as read from the AWS CLI's output.
struct Account {
  std::vector<Subnet> subnets;
  std::vector<ServiceQuota> quotas;
  std::vector<CapacityReservation> reservations;
};

}  // namespace sim
