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
  [[nodiscard]] Symbol subnet_with_most_free(std::span<const NodeClass::Subnet> subnets, Symbol zone) const {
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
    const Pool pool{.type = &type, .used = pods};
    return wanted(pool) + (wanted(pool) + per_interface(pool) - 1) / per_interface(pool);
  }

  [[nodiscard]] std::int64_t free_in(Symbol subnet) const { return free_.get(subnet); }
  [[nodiscard]] bool is_full(Symbol subnet) const { return free_.get(subnet, 1) <= 0; }

  /// The subnet from which a node's pods take addresses. Empty if it is not known.
  [[nodiscard]] Symbol subnet_of(NodeId node) const { return entry_or_empty(pools_, node).subnet; }

  /// Adds a node of the snapshot. The subnet's free count already excludes its addresses.
  void add_running(NodeId node, Symbol subnet, const InstanceType& type, std::int64_t pods) {
    if (!free_.contains(subnet)) return;
    Pool& pool = pools_[node] = {.subnet = subnet, .type = &type, .used = pods};
    pool.held = wanted(pool);
  }

  void add_new(NodeId node, Symbol subnet, const InstanceType& type) {
    if (!free_.contains(subnet)) return;
    --free_[subnet];
    top_up(pools_[node] = {.subnet = subnet, .type = &type});
  }

  /// Gives a pod on the node an address. Returns false if none is left.
  bool take(NodeId node) {
    const auto found = pools_.find(node);
    if (found == pools_.end()) return true;
    Pool& pool = found->second;
    ++pool.used;
    top_up(pool);
    const bool served = pool.used <= pool.held;
    pool.used = std::min(pool.used, pool.held);
    return served;
  }

  void remove(NodeId node) {
    const auto found = pools_.find(node);
    if (found == pools_.end()) return;
    const Pool& pool = found->second;
    free_[pool.subnet] +=
        pool.held + std::max<std::int64_t>((pool.held + per_interface(pool) - 1) / per_interface(pool), 1);
    pools_.erase(found);
  }

  void release(NodeId node) {
    if (const auto found = pools_.find(node); found != pools_.end()) --found->second.used;
  }

 private:
  struct Pool {
    Symbol subnet;
    const InstanceType* type = nullptr;
    std::int64_t used = 0;
    std::int64_t held = 0;  // addresses for pods; each interface also takes a primary address
  };

  static std::int64_t per_interface(const Pool& pool) {
    return std::max<std::int64_t>(pool.type->addresses_per_interface - 1, 1);
  }

  static std::int64_t wanted(const Pool& pool) {
    const std::int64_t each = per_interface(pool);
    const std::int64_t interfaces = std::min((pool.used + each - 1) / each + 1, pool.type->network_interfaces);
    return std::max(interfaces * each, pool.used);
  }

  void top_up(Pool& pool) {
    std::int64_t& free = free_[pool.subnet];
    for (const std::int64_t target = wanted(pool); pool.held < target; ++pool.held) {
      const bool new_interface = pool.held > 0 && pool.held % per_interface(pool) == 0;
      const std::int64_t cost = new_interface ? 2 : 1;
      if (free < cost) return;
      free -= cost;
    }
  }

  FlatMap<Symbol, std::int64_t> free_;
  std::map<NodeId, Pool> pools_;
};

}  // namespace sim::detail
