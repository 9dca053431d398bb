#pragma once

#include <map>
#include <utility>
#include <vector>

#include "sim/detail/karpenter/node_claim_template.hpp"

namespace sim::detail::karpenter {

/// The values of a topology key that the pools could give a node. Each key is considered alone, so a pool contributes a
/// domain even if its other requirements, its limits or EC2 rule it out, or it has no subnet there.
class PoolDomains {
 public:
  struct Domain {
    Symbol value;
    const NodePool* pool;
  };

  void add_pool(const NodePool& pool, TypeTable& table) { pools_.emplace_back(&pool, &table); }

  const std::vector<Domain>& operator[](Symbol key) {
    const auto [entry, added] = by_key_.try_emplace(key);
    if (added) {
      for (const auto& [pool, table] : pools_) collect(key, *pool, *table, entry->second);
    }
    return entry->second;
  }

 private:
  static void collect(Symbol key, const NodePool& pool, TypeTable& table, std::vector<Domain>& domains) {
    const Selector declared = declared_requirements(pool);
    const LabelColumn* column = table.column(key);
    if (const Requirement* named = declared.find(key);
        named != nullptr && (column == nullptr || !named->is_complement())) {
      // For a custom label, this includes the values that NotIn excludes.
      for (const Symbol value : named->values()) domains.push_back({value, &pool});
    } else if (column != nullptr) {
      for (const auto& [value, types] : column->values) {
        if (declared.allows(key, value)) domains.push_back({value, &pool});
      }
    }
  }

  std::vector<std::pair<const NodePool*, TypeTable*>> pools_;
  std::map<Symbol, std::vector<Domain>> by_key_;
};

}  // namespace sim::detail::karpenter
