#pragma once

#include <cstdint>
#include <vector>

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

  explicit Knapsack(const Model& model);

  /// `steps` bounds the search.
  Result search(Index type, const std::vector<double>& worth, const std::vector<Count>& left, double worth_to_beat,
                double steps, Meter& meter);

 private:
  using Word = std::uint64_t;
  struct Candidate {
    Index item;
    Count copies;
    double worth;
    double bulk = 0;  // its size in the surrogate dimension
    double density = 0;
  };

  double rank_candidates(std::vector<double>& blend);
  double tune_blend(Index type, double worth_to_beat);
  void index_sizes();
  [[nodiscard]] std::size_t level_of(std::size_t dimension, Amount amount) const;
  [[nodiscard]] double optimistic_worth(const Word* open, double room) const;
  void branch(std::size_t depth, double worth, double room);
  void try_candidate(std::size_t position, std::size_t depth, double worth, double room);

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
