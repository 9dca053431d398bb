#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "packing/bounds/fractional.hpp"
#include "packing/fleet.hpp"
#include "packing/search/filler.hpp"

// The bin-centric heuristics.

namespace sim::detail::solver {

/// The copies that a fleet has left.
std::vector<Portion> stock_of(const Fleet& fleet);

/// Takes copies of a load out of a stock.
void take_from(std::vector<Portion>& stock, const Load& load, Count times = 1);

/// Opens a bin of the type that suits the average demand, fills it, and goes on to the next.
Fleet fill_bins(const Model& model, const Taste& taste, Meter& meter);

/// What the per-type program says that things are worth, amended so that no item is worth nothing.
struct Appraisal {
  Appraisal(const Model& model, Meter& meter);

  Valuation valuation;
  std::vector<double> worth;
};

/// Fills a bin of each type, and picks the one that is worth most for its price.
class Shopper {
 public:
  Shopper(const Model& model, const Appraisal& appraisal)
      : worth(appraisal.worth), model_(model), appraisal_(appraisal), filler_(model) {}

  std::vector<double> worth;  ///< Of each item.
  float evenness = 0;         ///< As in `Taste`.

  /// To be called for each new stock. `doubt` gives a factor for how good a type seems.
  void begin(std::span<const Portion> stock, const std::function<double(Index)>& doubt);

  /// Null if no type that the purse affords, at no more than `most`, takes any of the stock, which may only shrink.
  const Load* pick(std::span<const Portion> stock, const Purse& purse, Cost most, Meter& meter);

 private:
  struct Hope {
    double ratio;  // as it was last time. With less in stock it seldom rises, so few types need another look
    Index type;
    double doubt;
    bool operator<(const Hope& other) const { return ratio != other.ratio ? ratio < other.ratio : type > other.type; }
  };

  const Model& model_;
  const Appraisal& appraisal_;
  Filler filler_;
  std::vector<Hope> hopes_;  // a heap
  std::vector<Hope> tried_;
  Load trial_;
  Load best_;
};

/// Packs what the fleet has left with the shopper's picks, each as often as it can be repeated.
void buy_greedily(const Model& model, Fleet& fleet, Shopper& shopper, Meter& meter);

/// Runs the priced greedy up to `passes` times, while the meter lasts. Between passes, the items of bins that were a
/// bad buy gain in worth, which is sequential value correction.
Fleet priced_greedy(const Model& model, const Appraisal& appraisal, int passes, Meter& meter, float evenness = 0.4F);

/// The better of the priced greedy and the dot product, for a search to start from.
Fleet greedy_start(const Model& model, const Appraisal& appraisal, Meter& meter);

}  // namespace sim::detail::solver
