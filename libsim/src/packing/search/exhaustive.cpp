// Bin completion: the largest item that is left must be in some bin, so every way to fill a bin around it is tried.

#include <unordered_map>

#include <boost/container_hash/hash.hpp>

#include "packing/bounds/patterns.hpp"
#include "packing/presolve/zones.hpp"
#include "packing/search/fit.hpp"
#include "packing/search/searches.hpp"

namespace sim::detail::solver {
namespace {

using Score = std::pair<Count, Cost>;

class BinCompletion {
 public:
  BinCompletion(const Model& model, Proof proof, Score to_beat, Meter& meter)
      : model_(model),
        proof_(std::move(proof)),
        meter_(meter),
        order_(decreasing(model, Norm::Euclidean)),
        types_(map_to_vector(order_, [&](Index item) { return types_for(item); })),
        fleet_(model),
        zones_(model),
        best_score_(to_beat) {
    fleet_.loads.reserve(static_cast<std::size_t>(fleet_.unplaced));  // keeps references to loads valid
  }

  /// Returns false if the meter ran out first.
  bool run() {
    open_bin(0);
    return !cut_short_;
  }

  [[nodiscard]] const std::optional<Fleet>& best() const { return best_; }
  [[nodiscard]] Score best_score() const { return best_score_; }

 private:
  static constexpr std::size_t most_states = 500'000;

  [[nodiscard]] std::vector<Index> types_for(Index item) const {
    return filtered(indexes(model_.type_count()), [&](Index type) { return model_.takes(type, item); });
  }

  [[nodiscard]] bool should_prune() {
    cut_short_ |= meter_.spent();
    if (cut_short_) return true;
    // The proof's bound holds only for packings that place every copy.
    const Cost rest = best_score_.first == 0 ? proof_.bound_for(model_, fleet_.left, fleet_.supply.left) : 0;
    return Score{given_up_, fleet_.supply.spent + rest} >= best_score_;
  }

  /// Whether the same remaining copies, supplies and zone counts were already reached at no higher cost.
  bool is_dominated() {
    std::vector<Count> state = fleet_.left;
    append(state, fleet_.supply.left);
    append(state, zones_.all());
    meter_.charge(200 + 4 * state.size());
    const Score score{given_up_, fleet_.supply.spent};
    const auto known = visited_.find(state);
    if (known != visited_.end()) {
      const bool dominated = known->second <= score;
      if (!dominated) known->second = score;
      return dominated;
    }
    if (visited_.size() * (state.size() + 16) < 32 * most_states) visited_.emplace(std::move(state), score);
    return false;
  }

  void open_bin(std::size_t first) {
    meter_.charge(60 + 3 * order_.size());
    if (should_prune()) return;
    while (first < order_.size() && fleet_.left[order_[first]] == 0) ++first;
    if (first == order_.size()) {
      best_score_ = {given_up_, fleet_.supply.spent};
      best_ = fleet_;
      return;
    }
    if (is_dominated()) return;
    const Index item = order_[first];
    for (const Index type : types_[first]) {
      if (!fleet_.supply.affords(model_, type) ||
          Score{given_up_, fleet_.supply.spent + model_.types[type].cost} >= best_score_)
        continue;
      try_item(fleet_.open(model_, type), first, first);
      fleet_.loads.pop_back();
      fleet_.supply.buy(model_, type, -1);
    }
    const Count rest = std::exchange(fleet_.left[item], 0);
    given_up_ += rest;
    open_bin(first + 1);
    given_up_ -= rest;
    fleet_.left[item] = rest;
  }

  /// Branches on each positive number of copies of `order_[position]` that the bin can take.
  void try_item(Load& load, std::size_t first, std::size_t position) {
    const Index item = order_[position];
    const Count room = fleet_.left[item] > 0 ? load.room_for(model_, item, fleet_.left[item]) : 0;
    meter_.charge(15);
    for (Count copies = room > 0 ? zones_.room_for(load.type, item, room) : 0; copies > 0 && !cut_short_; --copies) {
      shift(load, item, copies);
      for (std::size_t next = position + 1; next < order_.size() && !cut_short_; ++next) try_item(load, first, next);
      if (is_maximal(load)) open_bin(first);
      shift(load, item, -copies);
      cut_short_ |= meter_.spent();
    }
  }

  void shift(Load& load, Index item, Count copies) {
    fleet_.put(model_, load, item, copies);
    zones_.add(load.type, item, copies);
  }

  /// Only maximal bins need to be tried. Items under a quota are exempt, since the quota may need them elsewhere.
  bool is_maximal(const Load& load) {
    return std::none_of(order_.rbegin(), order_.rend(), [&](Index item) {
      meter_.charge(5);
      return fleet_.left[item] > 0 && model_.items[item].rules.quotas.empty() && load.room_for(model_, item, 1) > 0;
    });
  }

  const Model& model_;
  Proof proof_;
  Meter& meter_;
  std::vector<Index> order_;
  std::vector<std::vector<Index>> types_;  // the types that take each item of `order_`
  Fleet fleet_;
  ZoneCounts zones_;
  Count given_up_ = 0;
  std::unordered_map<std::vector<Count>, Score, boost::hash<std::vector<Count>>> visited_;
  std::optional<Fleet> best_;
  Score best_score_;
  bool cut_short_ = false;
};

}  // namespace

packing::Solution search_exhaustively(const packing::Problem& problem, packing::Solution known, Meter& meter) {
  const Model model = drop_dominated_types(merge_like_items(compile(problem)));
  if (model.items.empty() || model.types.empty()) return known;
  Score score{model.copies(), 0};
  for (const packing::Bin& bin : known.bins)
    score = {score.first - std::ssize(bin.items), score.second + problem.types[bin.type].cost};

  Meter for_proof = meter.part(0.3);
  const Proof proof = pattern_proof(model, per_type_valuation(model, for_proof).proof, for_proof);
  BinCompletion search(model, proof, score, meter);
  const bool finished = search.run();
  if (search.best()) known.bins = to_bins(model, *search.best());
  const auto [unplaced, cost] = search.best_score();
  known.lower_bound = finished && unplaced == 0 ? cost : std::max(known.lower_bound, proof.bound());
  return known;
}

}  // namespace sim::detail::solver
