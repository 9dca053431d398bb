#pragma once

#include <memory>
#include <variant>

#include "packing/fleet.hpp"

namespace sim::detail::solver {

/// A way to fill a bin. The portions are sorted by item.
struct Pattern {
  Index type = 0;
  std::vector<Portion> portions;

  [[nodiscard]] Count copies_of(Index item) const;
  /// A negative count takes copies out.
  void add(Index item, Count count);

  auto operator<=>(const Pattern&) const = default;
};

/// Some bins that are all filled in the same way.
struct Purchase {
  std::shared_ptr<const Pattern> pattern;
  Count bins = 0;
};

struct BinRange {
  Count least = 0;
  Count most = packing::max_copies;
};

/// What is left of a model after some decisions. Each decision gives another ordinary model, with the same types and
/// the same item indexes, so pricing needs to know nothing about branching.
class ResidualModel {
 public:
  explicit ResidualModel(Model model);

  /// An item's count may be zero.
  [[nodiscard]] const Model& model() const { return model_; }
  /// How many more bins of a type a packing may use.
  [[nodiscard]] BinRange range(Index type) const { return ranges_[type]; }
  /// The cost of the bins that were bought.
  [[nodiscard]] Cost spent() const { return spent_; }
  /// Roughly how many items, types, marks and decisions it keeps in memory.
  [[nodiscard]] std::size_t entries() const {
    return model_.items.size() + model_.types.size() + unused_mark_ + history_.size();
  }

  /// Decides that some bin holds a copy of `a` beside a copy of `b`, by replacing the two with one copy of a joint
  /// item. Returns that item. The two must be able to share a bin.
  Index join(Index a, Index b);
  /// Decides that no bin holds a copy of `a` beside a copy of `b`. The two may be the same item.
  void separate(Index a, Index b);
  void narrow(Index type, BinRange range) { ranges_[type] = range; }
  /// Buys up to `purchase.bins` bins, as far as the copies, supplies and ranges allow. Returns how many it bought.
  Count buy(Purchase purchase);

  /// The packing of the original model that has the decisions so far, and `rest` for the remaining copies. `rest` may
  /// have room for more copies than remain. Returns nullopt if it has room for too few, or exceeds a supply.
  [[nodiscard]] std::optional<Fleet> complete(const Model& original, const std::vector<Purchase>& rest) const;

 private:
  struct Joint {
    Index a, b, item;
  };

  Model::Rules joint_rules(const Model::Rules& a, const Model::Rules& b);

  Model model_;
  std::vector<BinRange> ranges_;
  Cost spent_ = 0;
  Index unused_mark_ = 0;
  std::vector<std::variant<Joint, Purchase>> history_;
};

}  // namespace sim::detail::solver
