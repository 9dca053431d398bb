#pragma once

#include "packing/bounds/knapsack.hpp"

namespace sim::detail::solver {

/// The pricing problem in one dimension. Dynamic programming gives the most that any room can be worth, and a
/// depth-first search follows that table. The search backtracks only where the table is too hopeful: it knows no bin
/// limits or conflicts, and counts a large capacity in coarser units.
class TableKnapsack {
 public:
  struct Request {
    Index type = 0;
    double worth_to_beat = 0;
    Amount least_load = 0;  ///< Loads that are smaller than this may be ignored.
    double steps = 0;       ///< Bounds the search.
  };

  Knapsack::Result search(const Model& model, const std::vector<double>& worth, const Request& request, Meter& meter);

 private:
  struct Candidate {
    Index item;
    Count copies;
    double worth;
    Amount size;
    std::size_t cells;  // the size in the table's units, rounded down
    int uses = 0;       // how many of the loads found hold it
  };

  void gather(const std::vector<double>& worth, const Request& request);
  void fill_table();
  /// An upper bound on the worth of `room`, filled with the candidates from `first` on.
  [[nodiscard]] double most_worth(std::size_t first, Amount room) const;
  void branch(std::size_t first, double worth);
  void try_candidate(std::size_t position, double worth);
  void add_varied_loads(std::vector<Load>& loads, double worth_to_beat);

  const Model* model_ = nullptr;
  std::vector<Candidate> candidates_;  // largest first
  int shift_ = 0;                      // the table's unit is 2^shift
  std::size_t width_ = 0;
  Amount most_waste_ = 0;
  std::vector<double> table_;  // a row for each candidate and one for none, and a column for each amount of room

  Load load_;
  Load best_;
  double threshold_ = 0;
  double unexplored_ = 0;  // the highest upper bound of an abandoned branch
  double steps_ = 0;
  double step_limit_ = 0;
};

}  // namespace sim::detail::solver
