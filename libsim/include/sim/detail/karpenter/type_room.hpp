#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "sim/detail/cloud/type_sizes.hpp"

namespace sim::detail::karpenter {

/// What the instance types of one pool have left for pods after their DaemonSets. The types that run the same
/// DaemonSets form a group, and there are few groups, so all pools can search the same sorted sizes.
class TypeRoom {
 public:
  TypeRoom() = default;
  TypeRoom(std::shared_ptr<const TypeSizes> sizes, const TypeSet& types)
      : sizes_(std::move(sizes)),
        cpu_(&sizes_->by_allocatable(resource::cpu)),
        memory_(&sizes_->by_allocatable(resource::memory)),
        disk_(&sizes_->by_allocatable(resource::ephemeral_storage)),
        pods_(&sizes_->by_allocatable(resource::pods)),
        groups_{{types, types, {}}} {}

  void add_daemon(const TypeSet& hosts, const Resources& requests) {
    for (std::size_t i = 0, count = groups_.size(); i < count; ++i) {
      if (!hosts.intersects(groups_[i].types)) continue;
      if (!hosts.includes(groups_[i].types))
        groups_.push_back({groups_[i].types - hosts, groups_[i].viable - hosts, groups_[i].overhead});
      Group& group = groups_[i];
      group.types &= hosts;
      group.viable &= hosts;
      group.overhead += requests;
      for (const auto& [name, amount] : group.overhead.extended) group.viable &= by_extended(name).at_least(amount);
    }
  }

  /// Nothing for a type that the pool does not allow.
  [[nodiscard]] Resources of(std::size_t type) const {
    const Group* group = group_of(type);
    return group != nullptr ? sizes_->allocatable(type) - group->overhead : Resources{};
  }
  /// For a type that the pool does not allow, all that is allocatable.
  [[nodiscard]] std::int64_t of(std::size_t type, Symbol name) const {
    const Group* group = group_of(type);
    return sizes_->allocatable(type).get(name) - (group != nullptr ? group->overhead.get(name) : 0);
  }
  /// The types for which `of(type, name)` is at least `amount`.
  [[nodiscard]] TypeSet having(Symbol name, std::int64_t amount) const {
    const Thresholds& thresholds = sizes_->by_allocatable(name);
    TypeSet types = thresholds.at_least(amount);
    for (const Group& group : groups_) types -= group.types - thresholds.at_least(amount, group.overhead.get(name));
    return types;
  }
  [[nodiscard]] std::int64_t most_cpu(const TypeSet& types) const { return most(*cpu_, &Resources::cpu, types); }
  [[nodiscard]] std::int64_t most_memory(const TypeSet& types) const {
    return most(*memory_, &Resources::memory, types);
  }

  void keep_with_room(TypeSet& types, const Resources& requests) {
    if (groups_.size() == 1) return keep_with_room(groups_.front(), types, requests);
    given_ = types;
    types.clear();
    for (const Group& group : groups_) {
      if (!group.viable.intersects(given_)) continue;
      keep_with_room(group, part_ = given_, requests);
      types |= part_;
    }
  }

 private:
  struct Group {
    TypeSet types;
    TypeSet viable;  // those that have the devices which their DaemonSets request
    Resources overhead;
  };

  [[nodiscard]] const Group* group_of(std::size_t type) const {
    return find_if(groups_, [&](const Group& each) { return each.types.contains(type); });
  }

  const Thresholds& by_extended(Symbol name) {
    const Thresholds*& known = extended_[name];
    if (known == nullptr) known = &sizes_->by_allocatable(name);
    return *known;
  }

  void keep_with_room(const Group& group, TypeSet& types, const Resources& requests) {
    types &= group.viable;
    types &= cpu_->at_least(requests.cpu, group.overhead.cpu);
    types &= memory_->at_least(requests.memory, group.overhead.memory);
    types &= disk_->at_least(requests.ephemeral_storage, group.overhead.ephemeral_storage);
    types &= pods_->at_least(requests.pods, group.overhead.pods);
    for (const auto& [name, amount] : requests.extended)
      types &= by_extended(name).at_least(amount, group.overhead.get(name));
  }

  [[nodiscard]] std::int64_t most(const Thresholds& thresholds, std::int64_t Resources::*resource,
                                  const TypeSet& types) const {
    std::optional<std::int64_t> largest;
    for (const Group& group : groups_) {
      const auto amount = group.viable.includes(types) ? thresholds.most(types) : thresholds.most(types & group.viable);
      if (amount) largest = std::max(largest, std::optional(*amount - group.overhead.*resource));
    }
    return largest.value_or(0);
  }

  std::shared_ptr<const TypeSizes> sizes_;
  const Thresholds* cpu_ = nullptr;
  const Thresholds* memory_ = nullptr;
  const Thresholds* disk_ = nullptr;
  const Thresholds* pods_ = nullptr;
  FlatMap<Symbol, const Thresholds*> extended_;
  std::vector<Group> groups_;
  TypeSet given_;  // `given_` and `part_` are scratch space
  TypeSet part_;
};

}  // namespace sim::detail::karpenter
