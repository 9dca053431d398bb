#pragma once

#include "packing/bounds/quick_bounds.hpp"
#include "packing/fleet.hpp"
#include "packing/search/filler.hpp"

// The bin-centric heuristics.

namespace sim::detail::solver {

/// A fleet's unplaced copies, sorted by item.
std::vector<Portion> stock_of(const Fleet& fleet);

/// Opens a bin of the type that suits the average demand, fills it, and goes on to the next.
Fleet fill_bins(const Model& model, const FitScore& score, Meter& meter);

/// Item values from the per-type program's duals, adjusted so that every item has a positive worth.
struct ItemValues {
  ItemValues(const Model& model, Meter& meter);

  Valuation valuation;
  std::vector<double> worth;
};

/// Fills a bin of each type, and picks the one that is worth most for its price.
class BinSelector {
 public:
  BinSelector(const Model& model, const ItemValues& values)
      : worth(values.worth), model_(model), values_(values), filler_(model) {}

  std::vector<double> worth;  ///< Of each item.
  float evenness = 0;         ///< See `FitScore::evenness`.

  /// Call for each new stock. `bias` gives a factor on each type's ratio of worth to price.
  void begin(std::span<const Portion> stock, const std::function<double(Index)>& bias);

  /// The best load, or null if no available type that costs at most `most` takes anything. The stock may only shrink.
  const Load* pick(std::span<const Portion> stock, const RemainingSupply& supply, Cost most, Meter& meter);

 private:
  struct Estimate {
    double ratio;  // worth per price when last filled; it seldom rises as the stock shrinks, so few types are refilled
    Index type;
    double bias;
    bool operator<(const Estimate& other) const {
      return ratio != other.ratio ? ratio < other.ratio : type > other.type;
    }
  };

  const Model& model_;
  const ItemValues& values_;
  Filler filler_;
  std::vector<Estimate> estimates_;  // a heap
  std::vector<Estimate> tried_;
  Load trial_;
  Load best_;
};

/// Packs the fleet's unplaced copies with the selector's loads, repeating each load where it can.
void buy_greedily(const Model& model, Fleet& fleet, BinSelector& selector, Meter& meter);

/// Runs the priced greedy up to `passes` times, or until the meter is spent. Between passes, the items of poorly used
/// bins gain worth (sequential value correction).
Fleet priced_greedy(const Model& model, const ItemValues& values, int passes, Meter& meter, float evenness = 0.4F);

/// The better of the priced greedy and the dot product, for a search to start from.
Fleet greedy_start(const Model& model, const ItemValues& values, Meter& meter);

}  // namespace sim::detail::solver
