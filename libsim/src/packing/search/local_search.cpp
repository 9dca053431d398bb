// Each move closes a few bins, and may open new ones that cost less in total. This one move covers emptying, merging,
// splitting and retyping. An ejection search then fits the leftover copies into the other bins.

#include "packing/search/ejection_search.hpp"
#include "packing/search/searches.hpp"

namespace sim::detail::solver {
namespace {

class LocalSearch {
 public:
  LocalSearch(const Model& model, const ItemValues& values, Fleet& fleet, std::uint64_t seed)
      : model_(model),
        values_(values),
        fleet_(fleet),
        random_(seed),
        change_(model, fleet),
        selector_(model, values),
        ejection_search_(model, values.worth, change_, random_),
        one_price_(model.types.front().cost == model.types.back().cost) {}

  void run(Meter& meter) {
    while (!fleet_.is_optimal() && !meter.spent()) {
      meter.charge(1000 + 10 * model_.types.size());
      const bool admit = fleet_.unplaced > 0 && (fleet_.supply.spent == 0 || random_.below(2) == 0);
      if (admit ? admit_a_copy(meter) : save_money(meter)) {
        change_.commit();
      } else {
        change_.roll_back();
      }
    }
  }

 private:
  bool save_money(Meter& meter) {
    const Cost before = fleet_.supply.spent;
    const std::size_t bins = one_price_ && model_.types.size() == 1 ? 1 : 1 + random_.below(3);
    for (std::size_t i = 0; i < bins; ++i) close_a_bin(i == 0 ? 16 : 4);
    if (fleet_.supply.spent == before) return false;
    buy(before - fleet_.supply.spent - 1, meter);
    // If all types cost the same, the only way to save is one bin fewer, so the ejection search never gives up early.
    return ejection_search_.run(one_price_ ? 1e9 : 1e5, meter);
  }

  bool admit_a_copy(Meter& meter) {
    const std::vector<Portion> waiting = stock_of(fleet_);
    const Index item = waiting[random_.below(waiting.size())].item;
    meter.charge(fleet_.left.size());
    change_.add_to_pool(item, 1);
    for (std::size_t bins = random_.below(3); bins > 0; --bins) close_a_bin(2);
    buy(packing::max_amount, meter);
    if (!ejection_search_.run(1e5, meter)) return false;
    --fleet_.left[item];
    --fleet_.unplaced;
    return true;
  }

  /// Tournament selection: of up to `draws_at_most` random bins, closes the one with the least worth for its price.
  void close_a_bin(std::size_t draws_at_most) {
    const std::vector<Load>& loads = fleet_.loads;
    const auto priced = static_cast<std::size_t>(
        std::ranges::count_if(loads, [&](const Load& load) { return model_.types[load.type].cost > 0; }));
    if (loads.empty()) return;
    std::size_t worst = 0;
    double least = std::numeric_limits<double>::infinity();
    const std::size_t draws = one_price_ ? loads.size() : 1 + random_.below(draws_at_most);
    for (std::size_t i = 0; i < draws * loads.size() / std::max<std::size_t>(priced, 1); ++i) {
      const std::size_t bin = random_.below(loads.size());
      const double cost = static_cast<double>(model_.types[loads[bin].type].cost);
      const double ratio =
          cost > 0 ? worth_of(loads[bin].portions, values_.worth) / cost : std::numeric_limits<double>::max();
      if (ratio < least) std::tie(least, worst) = std::pair(ratio, bin);
    }
    change_.close(worst);
  }

  void buy(Cost allowance, Meter& meter) {
    const double noise = 0.05 * random_.share();
    selector_.evenness = static_cast<float>(random_.share());
    selector_.begin(change_.pool, [&](Index) { return 1 - noise * random_.share(); });
    while (!change_.pool.empty()) {
      const Load* load = selector_.pick(change_.pool, fleet_.supply, allowance, meter);
      if (load == nullptr) return;
      allowance -= model_.types[load->type].cost;
      change_.open(*load);
    }
  }

  const Model& model_;
  const ItemValues& values_;
  Fleet& fleet_;
  Random random_;
  Transaction change_;
  BinSelector selector_;
  EjectionSearch ejection_search_;
  bool one_price_;
};

}  // namespace

void search_locally(const Model& model, const ItemValues& values, Fleet& fleet, std::uint64_t seed, Meter& meter) {
  LocalSearch(model, values, fleet, seed).run(meter);
}

}  // namespace sim::detail::solver
