#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "sim/detail/cluster/ids.hpp"
#include "sim/model/account.hpp"
#include "sim/model/catalog.hpp"
#include "sim/model/karpenter.hpp"

namespace sim::detail {

/// The subnets' free IPv4 addresses, and how the VPC CNI takes them with its default settings: each node holds whole
/// network interfaces, enough for its pods and one more to keep warm.
class Addresses {
 public:
  explicit Addresses(const Account& account) {
    for (const Subnet& subnet : account.subnets) free_[subnet.id] = subnet.free_addresses;
  }

  /// The subnet in `zone` with the most free addresses. Empty if the account has none of these subnets.
  [[nodiscard]] Symbol roomiest(std::span<const NodeClass::Subnet> subnets, Symbol zone) const {
    Symbol best;
    for (const NodeClass::Subnet& subnet : subnets) {
      if (subnet.zone == zone && free_.get(subnet.id, -1) > free_.get(best, -1)) best = subnet.id;
    }
    return best;
  }

  /// The free addresses of the subnets in `zone`; nullopt if the account has none of these subnets.
  [[nodiscard]] std::optional<std::int64_t> free_in(std::span<const NodeClass::Subnet> subnets, Symbol zone) const {
    std::optional<std::int64_t> total;
    for (const NodeClass::Subnet& subnet : subnets) {
      if (subnet.zone == zone && free_.contains(subnet.id)) total = total.value_or(0) + free_.get(subnet.id);
    }
    return total;
  }

  /// How many addresses a new node takes once it runs `pods` pods.
  static std::int64_t needed(const InstanceType& type, std::int64_t pods) {
    const Allocation allocation{.type = &type, .used = pods};
    return wanted(allocation) + (wanted(allocation) + per_interface(allocation) - 1) / per_interface(allocation);
  }

  [[nodiscard]] std::int64_t free_in(Symbol subnet) const { return free_.get(subnet); }
  [[nodiscard]] bool is_full(Symbol subnet) const { return free_.get(subnet, 1) <= 0; }

  /// The subnet from which a node's pods take addresses. Empty if it is not known.
  [[nodiscard]] Symbol subnet_of(NodeId node) const {
    const auto found = allocations_.find(node);
    return found == allocations_.end() ? Symbol{} : found->second.subnet;
  }

  /// Adds a node of the snapshot. The subnet's free count already excludes its addresses.
  void add_running(NodeId node, Symbol subnet, const InstanceType& type, std::int64_t pods) {
    if (!free_.contains(subnet)) return;
    Allocation& allocation = allocations_[node] = {.subnet = subnet, .type = &type, .used = pods};
    allocation.held = wanted(allocation);
  }

  void add_new(NodeId node, Symbol subnet, const InstanceType& type) {
    if (!free_.contains(subnet)) return;
    --free_[subnet];
    top_up(allocations_[node] = {.subnet = subnet, .type = &type});
  }

  /// Gives a pod on the node an address. Returns false if none is left.
  bool take(NodeId node) {
    const auto found = allocations_.find(node);
    if (found == allocations_.end()) return true;
    Allocation& allocation = found->second;
    ++allocation.used;
    top_up(allocation);
    const bool served = allocation.used <= allocation.held;
    allocation.used = std::min(allocation.used, allocation.held);
    return served;
  }

  void remove(NodeId node) {
    const auto found = allocations_.find(node);
    if (found == allocations_.end()) return;
    const Allocation& allocation = found->second;
    free_[allocation.subnet] +=
        allocation.held +
        std::max<std::int64_t>((allocation.held + per_interface(allocation) - 1) / per_interface(allocation), 1);
    allocations_.erase(found);
  }

  void release(NodeId node) {
    if (const auto found = allocations_.find(node); found != allocations_.end()) --found->second.used;
  }

 private:
  struct Allocation {
    Symbol subnet;
    const InstanceType* type = nullptr;
    std::int64_t used = 0;
    std::int64_t held = 0;  // addresses for pods; each interface also takes a primary address
  };

  static std::int64_t per_interface(const Allocation& allocation) {
    return std::max<std::int64_t>(allocation.type->addresses_per_interface - 1, 1);
  }

  static std::int64_t wanted(const Allocation& allocation) {
    const std::int64_t each = per_interface(allocation);
    const std::int64_t interfaces =
        std::min((allocation.used + each - 1) / each + 1, allocation.type->network_interfaces);
    return std::max(interfaces * each, allocation.used);
  }

  void top_up(Allocation& allocation) {
    std::int64_t& free = free_[allocation.subnet];
    for (const std::int64_t target = wanted(allocation); allocation.held < target; ++allocation.held) {
      const bool new_interface = allocation.held > 0 && allocation.held % per_interface(allocation) == 0;
      const std::int64_t cost = new_interface ? 2 : 1;
      if (free < cost) return;
      free -= cost;
    }
  }

  FlatMap<Symbol, std::int64_t> free_;
  std::map<NodeId, Allocation> allocations_;
};

}  // namespace sim::detail
