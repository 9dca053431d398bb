#pragma once

#include "packing/load.hpp"
#include "packing/meter.hpp"

namespace sim::detail::solver {

/// The pricing problem of column generation: finds the most valuable ways to fill one bin, by branch and bound.
class Knapsack {
 public:
  struct Result {
    std::vector<Load> loads;  ///< Each is worth more than `worth_to_beat`, and starts with a different item.
    double most_found = 0;
    double most_possible = 0;  ///< A proven upper bound, even if the search was cut short.
  };

  explicit Knapsack(const Model& model) : model_(model), blends_(model.types.size()) {}

  /// `steps` bounds the search.
  Result search(Index type, const std::vector<double>& worth, const std::vector<Count>& left, double worth_to_beat,
                double steps, Meter& meter) {
    load_.reset(model_, type);
    candidates_.clear();
    steps_ = 20.0 * model_.item_count();
    for (Index item = 0; item < model_.item_count(); ++item) {
      const Count copies = worth[item] > 0 && left[item] > 0 ? load_.room_for(model_, item, left[item]) : 0;
      if (copies > 0) candidates_.push_back({item, copies, worth[item]});
    }
    Result result{.most_possible = tune_blend(type, worth_to_beat)};
    if (result.most_possible > worth_to_beat) {
      index_sizes();
      unexplored_ = worth_to_beat;
      for (std::size_t first = 0; first < candidates_.size(); ++first) {
        // Near-best loads are kept too, since adding many columns at once saves solves.
        const double bar = threshold_ = std::max(worth_to_beat, (worth_to_beat + result.most_found) / 2);
        const double most = optimistic_worth(open_.data(), 1);
        if (most <= bar || steps_ > steps) {
          unexplored_ = std::max(unexplored_, most);
          break;
        }
        step_limit_ = steps_ + (steps - steps_) * std::min(1.0, 4 / static_cast<double>(candidates_.size() - first));
        open_[first / word_bits] &= ~(Word{1} << (first % word_bits));
        try_candidate(first, 0, 0, 1);
        if (threshold_ == bar) continue;
        result.loads.push_back(best_);
        result.most_found = std::max(result.most_found, threshold_);
      }
      result.most_possible = std::max(unexplored_, result.most_found);
    }
    meter.charge(steps_);
    return result;
  }

 private:
  static constexpr std::size_t room_levels = 128;
  static constexpr std::size_t word_bits = 64;
  static constexpr std::size_t most_depth = 256;

  using Word = std::uint64_t;
  struct Candidate {
    Index item;
    Count copies;
    double worth;
    double bulk = 0;  // its size in the surrogate dimension
    double density = 0;
  };

  /// Surrogate relaxation: blends the dimensions into one with a capacity of 1, and returns the worth of the best
  /// fractional fill. Then shifts `blend` towards the dimensions that this fill overruns.
  double rank_candidates(std::vector<double>& blend) {
    const std::size_t dimensions = model_.dimensions;
    std::vector<double> per_unit(dimensions);
    for (std::size_t d = 0; d < dimensions; ++d) per_unit[d] = 1 / std::max(static_cast<double>(load_.room[d]), 1.0);
    for (Candidate& each : candidates_) {
      const Vector size = model_.size(each.item);
      each.bulk = 0;
      for (std::size_t d = 0; d < dimensions; ++d) each.bulk += blend[d] * per_unit[d] * static_cast<double>(size[d]);
      each.bulk = std::max(each.bulk * (1 - 1e-12), 1e-200);
      each.density = each.worth / each.bulk;
    }
    std::ranges::sort(candidates_, [](const Candidate& a, const Candidate& b) {
      return a.density != b.density ? a.density > b.density : a.item < b.item;
    });
    steps_ += static_cast<double>(candidates_.size() * (60 + dimensions));

    std::vector<double> used(dimensions);
    double worth = 0;
    double room = 1;
    for (auto each = candidates_.begin(); each != candidates_.end() && room > 0; ++each) {
      const double copies = std::min(static_cast<double>(each->copies), room / each->bulk);
      worth += copies * each->worth;
      room = copies < static_cast<double>(each->copies) ? 0 : room - copies * each->bulk;
      for (std::size_t d = 0; d < dimensions; ++d)
        used[d] += copies * per_unit[d] * static_cast<double>(model_.size(each->item)[d]);
    }
    for (std::size_t d = 0; d < dimensions; ++d)
      blend[d] = std::max(blend[d] * (0.7 + 0.3 * std::min(used[d], 2.0)), 1e-4);
    const double total = std::reduce(blend.begin(), blend.end());
    for (double& share : blend) share /= total;
    return worth;
  }

  double tune_blend(Index type, double worth_to_beat) {
    std::vector<double>& best = blends_[type];
    const int rounds = model_.dimensions == 1 ? 1 : best.empty() ? 12 : 4;
    best.resize(model_.dimensions, 1 / static_cast<double>(model_.dimensions));
    std::vector<double> blend = best;
    double least = std::numeric_limits<double>::infinity();
    bool ranked_by_best = false;
    for (int round = 0; round < rounds && least > worth_to_beat; ++round) {
      const std::vector<double> tried = blend;
      const double worth = rank_candidates(blend);
      ranked_by_best = worth < least;
      if (ranked_by_best) std::tie(least, best) = std::pair(worth, tried);
    }
    if (!ranked_by_best) rank_candidates(blend = best);
    return least;
  }

  void index_sizes() {
    words_ = (candidates_.size() + word_bits - 1) / word_bits;
    level_scales_ = map_to_vector(
        load_.room, [](Amount room) { return (room_levels - 0.5) / std::max(static_cast<double>(room), 1.0); });
    fitting_.assign(model_.dimensions * room_levels * words_, 0);
    open_.assign((std::min(candidates_.size(), most_depth) + 2) * words_, 0);
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      const Word bit = Word{1} << (i % word_bits);
      open_[i / word_bits] |= bit;
      for (std::size_t d = 0; d < model_.dimensions; ++d)
        fitting_[level_of(d, model_.size(candidates_[i].item)[d]) * words_ + i / word_bits] |= bit;
    }
    for (std::size_t d = 0; d < model_.dimensions; ++d) {
      Word* levels = &fitting_[d * room_levels * words_];
      for (std::size_t i = words_; i < room_levels * words_; ++i) levels[i] |= levels[i - words_];
    }
    steps_ += static_cast<double>(2 * fitting_.size());
  }

  [[nodiscard]] std::size_t level_of(std::size_t dimension, Amount amount) const {
    return dimension * room_levels + static_cast<std::size_t>(static_cast<double>(amount) * level_scales_[dimension]);
  }

  [[nodiscard]] double optimistic_worth(const Word* open, double room) const {
    double worth = 0;
    for (std::size_t w = 0; w < words_; ++w) {
      for (Word word = open[w]; word != 0; word &= word - 1) {
        const Candidate& each = candidates_[w * word_bits + static_cast<std::size_t>(std::countr_zero(word))];
        const auto copies = static_cast<double>(each.copies);
        if (copies * each.bulk >= room) return worth + room * each.density;
        worth += copies * each.worth;
        room -= copies * each.bulk;
      }
    }
    return worth;
  }

  void branch(std::size_t depth, double worth, double room) {
    Word* open = &open_[depth * words_];
    for (std::size_t w = 0; w < words_; ++w) {
      while (open[w] != 0) {
        const double most = worth + optimistic_worth(open, room);
        if (most <= threshold_) return;
        if (steps_ > step_limit_ || depth >= most_depth) {
          unexplored_ = std::max(unexplored_, most);
          return;
        }
        const std::size_t position = w * word_bits + static_cast<std::size_t>(std::countr_zero(open[w]));
        open[w] &= open[w] - 1;
        try_candidate(position, depth, worth, room);
      }
    }
  }

  void try_candidate(std::size_t position, std::size_t depth, double worth, double room) {
    const Candidate& chosen = candidates_[position];
    const Word* open = &open_[depth * words_];
    Word* next = &open_[(depth + 1) * words_];
    const std::size_t words = words_;
    Count copies = load_.room_for(model_, chosen.item, chosen.copies);
    steps_ += 25;
    if (copies > 0) load_.add(model_, chosen.item, copies);
    for (; copies > 0; --copies, load_.add(model_, chosen.item, -1)) {
      const double total = worth + static_cast<double>(copies) * chosen.worth;
      const double rest = std::max(room - static_cast<double>(copies) * chosen.bulk, 0.0);
      if (total > threshold_) std::tie(threshold_, best_) = std::tie(total, load_);
      // Fewer copies leave the room to items that are worth less for their bulk.
      const double most = total + optimistic_worth(open, rest);
      if (most <= threshold_ || steps_ > step_limit_) {
        unexplored_ = std::max(unexplored_, most);
        return load_.add(model_, chosen.item, -copies);
      }
      std::copy_n(open, words, next);
      for (std::size_t d = 0; d < model_.dimensions; ++d) {
        const Word* fit = &fitting_[level_of(d, load_.room[d]) * words];
        for (std::size_t w = 0; w < words; ++w) next[w] &= fit[w];
      }
      steps_ += static_cast<double>(60 + model_.dimensions * (6 + words)) / 2;
      branch(depth + 1, total, rest);
    }
  }

  const Model& model_;
  std::vector<std::vector<double>> blends_;  // surrogate weights per type, kept between searches
  std::vector<Candidate> candidates_;        // densest first
  std::size_t words_ = 0;
  std::vector<double> level_scales_;
  std::vector<Word> fitting_;  // for each dimension and level of room, the candidates that may fit
  std::vector<Word> open_;     // for each depth, the candidates still to try

  Load load_;
  Load best_;
  double threshold_ = 0;
  double unexplored_ = 0;  // the highest upper bound of an abandoned branch
  double steps_ = 0;
  double step_limit_ = 0;
};

}  // namespace sim::detail::solver
