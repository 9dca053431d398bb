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

  /// Of a class's subnets in a zone, the one with the most free addresses. Empty if none of them is known.
  [[nodiscard]] Symbol roomiest(std::span<const NodeClass::Subnet> subnets, Symbol zone) const {
    Symbol best;
    for (const NodeClass::Subnet& subnet : subnets) {
      if (subnet.zone == zone && free_.get(subnet.id, -1) > free_.get(best, -1)) best = subnet.id;
    }
    return best;
  }

  /// The sum over those subnets, if any is known.
  [[nodiscard]] std::optional<std::int64_t> free_in(std::span<const NodeClass::Subnet> subnets, Symbol zone) const {
    std::optional<std::int64_t> total;
    for (const NodeClass::Subnet& subnet : subnets) {
      if (subnet.zone == zone && free_.contains(subnet.id)) total = total.value_or(0) + free_.get(subnet.id);
    }
    return total;
  }

  /// How many a new node takes, once it has some pods.
  static std::int64_t needed(const InstanceType& type, std::int64_t pods) {
    const Holding holding{.type = &type, .used = pods};
    return wanted(holding) + (wanted(holding) + per_interface(holding) - 1) / per_interface(holding);
  }

  [[nodiscard]] std::int64_t free_in(Symbol subnet) const { return free_.get(subnet); }
  [[nodiscard]] bool is_full(Symbol subnet) const { return free_.get(subnet, 1) <= 0; }

  /// The subnet from which a node's pods take addresses. Empty if it is not known.
  [[nodiscard]] Symbol subnet_of(NodeId node) const {
    const auto found = holdings_.find(node);
    return found == holdings_.end() ? Symbol{} : found->second.subnet;
  }

  /// A node of the snapshot, whose addresses are already missing from the free ones.
  void add_running(NodeId node, Symbol subnet, const InstanceType& type, std::int64_t pods) {
    if (!free_.contains(subnet)) return;
    Holding& holding = holdings_[node] = {.subnet = subnet, .type = &type, .used = pods};
    holding.held = wanted(holding);
  }

  void add_new(NodeId node, Symbol subnet, const InstanceType& type) {
    if (!free_.contains(subnet)) return;
    --free_[subnet];
    top_up(holdings_[node] = {.subnet = subnet, .type = &type});
  }

  /// Gives a pod on the node an address, unless there is none left.
  bool take(NodeId node) {
    const auto found = holdings_.find(node);
    if (found == holdings_.end()) return true;
    Holding& holding = found->second;
    ++holding.used;
    top_up(holding);
    const bool served = holding.used <= holding.held;
    holding.used = std::min(holding.used, holding.held);
    return served;
  }

  void remove(NodeId node) {
    const auto found = holdings_.find(node);
    if (found == holdings_.end()) return;
    const Holding& holding = found->second;
    free_[holding.subnet] +=
        holding.held + std::max<std::int64_t>((holding.held + per_interface(holding) - 1) / per_interface(holding), 1);
    holdings_.erase(found);
  }

  void release(NodeId node) {
    if (const auto found = holdings_.find(node); found != holdings_.end()) --found->second.used;
  }

 private:
  struct Holding {
    Symbol subnet;
    const InstanceType* type = nullptr;
    std::int64_t used = 0;
    std::int64_t held = 0;  // for pods; each interface has one more of its own
  };

  static std::int64_t per_interface(const Holding& holding) {
    return std::max<std::int64_t>(holding.type->addresses_per_interface - 1, 1);
  }

  static std::int64_t wanted(const Holding& holding) {
    const std::int64_t each = per_interface(holding);
    const std::int64_t interfaces = std::min((holding.used + each - 1) / each + 1, holding.type->network_interfaces);
    return std::max(interfaces * each, holding.used);
  }

  void top_up(Holding& holding) {
    std::int64_t& free = free_[holding.subnet];
    for (const std::int64_t target = wanted(holding); holding.held < target; ++holding.held) {
      const bool new_interface = holding.held > 0 && holding.held % per_interface(holding) == 0;
      const std::int64_t cost = new_interface ? 2 : 1;
      if (free < cost) return;
      free -= cost;
    }
  }

  FlatMap<Symbol, std::int64_t> free_;
  std::map<NodeId, Holding> holdings_;
};

}  // namespace sim::detail
