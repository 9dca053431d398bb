// Each move closes a few bins, and may spend less than they cost on new ones. That one step is at once emptying,
// merging, splitting and retyping. The copies that are left over are then squeezed into the other bins.

#include "packing/search/local_search.hpp"

#include "packing/search/squeeze.hpp"

namespace sim::detail::solver {
namespace {

class LocalSearch {
 public:
  LocalSearch(const Model& model, const Appraisal& appraisal, Fleet& fleet, std::uint64_t seed)
      : model_(model),
        appraisal_(appraisal),
        fleet_(fleet),
        random_(seed),
        draft_(model, fleet),
        shopper_(model, appraisal),
        squeezer_(model, appraisal.worth, draft_, random_),
        one_price_(model.types.front().cost == model.types.back().cost) {}

  void run(Meter& meter) {
    while (!fleet_.is_optimal() && !meter.spent()) {
      meter.charge(1000 + 10 * model_.types.size());
      const bool admit = fleet_.unplaced > 0 && (fleet_.purse.spent == 0 || random_.below(2) == 0);
      if (admit ? admit_a_copy(meter) : save_money(meter)) {
        draft_.commit();
      } else {
        draft_.roll_back();
      }
    }
  }

 private:
  bool save_money(Meter& meter) {
    const Cost before = fleet_.purse.spent;
    const std::size_t bins = one_price_ && model_.types.size() == 1 ? 1 : 1 + random_.below(3);
    for (std::size_t i = 0; i < bins; ++i) close_a_bin(i == 0 ? 16 : 4);
    if (fleet_.purse.spent == before) return false;
    buy(before - fleet_.purse.spent - 1, meter);
    // At one price the only way to save is a bin less, so no other move is worth turning to.
    return squeezer_.run(one_price_ ? 1e9 : 1e5, meter);
  }

  bool admit_a_copy(Meter& meter) {
    const std::vector<Portion> waiting = stock_of(fleet_);
    const Index item = waiting[random_.below(waiting.size())].item;
    meter.charge(fleet_.left.size());
    draft_.add_to_pool(item, 1);
    for (std::size_t bins = random_.below(3); bins > 0; --bins) close_a_bin(2);
    buy(packing::max_amount, meter);
    if (!squeezer_.run(1e5, meter)) return false;
    --fleet_.left[item];
    --fleet_.unplaced;
    return true;
  }

  /// Of up to `rivals` bins drawn at random, closes the one that wastes most of its price.
  void close_a_bin(std::size_t rivals) {
    const std::vector<Load>& loads = fleet_.loads;
    const auto priced = static_cast<std::size_t>(
        std::ranges::count_if(loads, [&](const Load& load) { return model_.types[load.type].cost > 0; }));
    if (loads.empty()) return;
    std::size_t worst = 0;
    double least = std::numeric_limits<double>::infinity();
    const std::size_t draws = one_price_ ? loads.size() : 1 + random_.below(rivals);
    for (std::size_t i = 0; i < draws * loads.size() / std::max<std::size_t>(priced, 1); ++i) {
      const std::size_t bin = random_.below(loads.size());
      const double cost = static_cast<double>(model_.types[loads[bin].type].cost);
      const double ratio =
          cost > 0 ? worth_of(loads[bin].portions, appraisal_.worth) / cost : std::numeric_limits<double>::max();
      if (ratio < least) std::tie(least, worst) = std::pair(ratio, bin);
    }
    draft_.close(worst);
  }

  void buy(Cost allowance, Meter& meter) {
    const double noise = 0.05 * random_.share();
    shopper_.evenness = static_cast<float>(random_.share());
    shopper_.begin(draft_.pool, [&](Index) { return 1 - noise * random_.share(); });
    while (!draft_.pool.empty()) {
      const Load* load = shopper_.pick(draft_.pool, fleet_.purse, allowance, meter);
      if (load == nullptr) return;
      allowance -= model_.types[load->type].cost;
      draft_.open(*load);
    }
  }

  const Model& model_;
  const Appraisal& appraisal_;
  Fleet& fleet_;
  Random random_;
  Draft draft_;
  Shopper shopper_;
  Squeezer squeezer_;
  bool one_price_;
};

}  // namespace

void search_locally(const Model& model, const Appraisal& appraisal, Fleet& fleet, std::uint64_t seed, Meter& meter) {
  LocalSearch(model, appraisal, fleet, seed).run(meter);
}

}  // namespace sim::detail::solver
