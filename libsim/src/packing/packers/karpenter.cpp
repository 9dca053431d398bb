// Karpenter's method on a bare packing problem, as a baseline. sim/detail/karpenter has the full model.

#include "packing/presolve/presolve.hpp"
#include "packing/search/fit.hpp"

namespace sim::detail::solver {
namespace {

/// A bin that keeps every type that could hold its items until launch. `load` uses the most expensive of them.
struct Claim {
  Load load;
  std::vector<Index> types;
  Count copies = 0;
};

class Claims {
 public:
  Claims(const Model& model, Fleet& fleet) : model_(model), fleet_(fleet), total_(model.dimensions) {
    for_sale_ = filtered(indexes(model.type_count()), [&](Index type) { return model.types[type].cost > 0; });
  }

  /// Each copy joins the feasible claim with the fewest copies, regardless of price.
  void place(Index item, Count copies) {
    std::vector<std::pair<Count, std::size_t>> queue;
    for (std::size_t i = 0; i < claims_.size(); ++i) queue.emplace_back(claims_[i].copies, i);
    std::ranges::make_heap(queue, std::greater{});
    while (copies > 0) {
      const bool fresh = queue.empty();
      if (fresh && for_sale_.empty()) return;
      if (fresh) queue.emplace_back(0, open());
      std::ranges::pop_heap(queue, std::greater{});
      if (join(claims_[queue.back().second], item)) {
        --copies;
        ++queue.back().first;
        std::ranges::push_heap(queue, std::greater{});
      } else if (fresh) {
        return claims_.pop_back();
      } else {
        queue.pop_back();
      }
    }
  }

  void launch() {
    for (Claim& claim : claims_) {
      const Index* cheapest = find_if(claim.types, [&](Index type) { return fleet_.supply.affords(model_, type); });
      if (cheapest == nullptr) continue;
      claim.load.retype(model_, *cheapest);
      fleet_.add(model_, claim.load);
    }
  }

 private:
  std::size_t open() {
    claims_.push_back({Load(model_, for_sale_.back()), for_sale_});
    return claims_.size() - 1;
  }

  bool join(Claim& claim, Index item) {
    for (std::size_t d = 0; d < total_.size(); ++d)
      total_[d] = model_.capacity(claim.load.type)[d] - claim.load.room[d] + model_.size(item)[d];
    const auto refuses = [&](Index type) {
      return !model_.allows(type, item) || !fits(total_, model_.capacity(type).data()) ||
             !model_.types[type].holds.empty();
    };
    if (std::ranges::all_of(claim.types, refuses)) return false;
    if (claim.copies > 0 && claim.load.allowed_by_marks(model_, item, 1) == 0) return false;
    std::erase_if(claim.types, refuses);
    claim.load.retype(model_, claim.types.back());
    claim.load.add(model_, item, 1);
    ++claim.copies;
    return true;
  }

  const Model& model_;
  Fleet& fleet_;
  std::vector<Index> for_sale_;
  std::vector<Claim> claims_;
  std::vector<Amount> total_;
};

/// Fills the free bins, which stand for existing nodes, in their order.
void use_free_bins(const Model& model, Fleet& fleet, Index item) {
  for (Load& load : fleet.loads) {
    if (const Count room = fleet.left[item] > 0 ? load.room_for(model, item, fleet.left[item]) : 0)
      fleet.put(model, load, item, room);
  }
  for (Index type = 0; type < model.type_count() && model.types[type].cost == 0; ++type) {
    while (fleet.left[item] > 0 && fleet.supply.affords(model, type)) {
      const Count room = Load(model, type).room_for(model, item, fleet.left[item]);
      if (room == 0) break;
      fleet.put(model, fleet.open(model, type), item, room);
    }
  }
}

Fleet pack_like_karpenter(const Model& model, Job& job) {
  std::vector<Index> order = indexes(model.item_count());
  std::ranges::stable_sort(
      order, [&](Index a, Index b) { return std::ranges::lexicographical_compare(model.size(b), model.size(a)); });
  Fleet fleet(model);
  Claims claims(model, fleet);
  for (const Index item : order) {
    if (job.meter.late()) break;
    use_free_bins(model, fleet, item);
    claims.place(item, fleet.left[item]);
  }
  claims.launch();
  finish(model, fleet, job.meter);
  return fleet;
}

}  // namespace

void add_karpenter(packing::Registry& registry) {
  registry.add("karpenter", "Karpenter's method: largest first, into the bin with the fewest items, priced last",
               presolved(pack_like_karpenter));
}

}  // namespace sim::detail::solver
