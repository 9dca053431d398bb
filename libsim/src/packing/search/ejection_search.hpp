#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "packing/meter.hpp"
#include "packing/search/transaction.hpp"

namespace sim::detail::solver {

/// A generator with its own distributions, because the standard's differ between libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed) : generator_(seed) {}

  std::size_t below(std::size_t bound) { return generator_() % bound; }
  /// Uniform in [0, 1).
  double share() { return static_cast<double>(generator_() >> 11) * 0x1p-53; }

 private:
  std::mt19937_64 generator_;
};

/// Inserts the pool's copies into the bins by weighted ejection. A copy that fits nowhere ejects the lightest copies
/// that make room for it, and gains weight, so hard items end up packed while easy ones circulate.
class EjectionSearch {
 public:
  EjectionSearch(const Model& model, const std::vector<double>& worth, Transaction& change, Random& random)
      : model_(model), worth_(worth), change_(change), random_(random), deficit_(model.dimensions) {}

  /// Returns whether the pool was emptied. Gives up after `patience` steps in which the pool's worth did not fall.
  bool run(double patience, Meter& meter);

 private:
  struct Ejection {
    std::size_t bin = 0;
    std::array<Portion, 3> out{};
    double weight = 0;
  };

  void step();
  void try_bin(std::size_t bin, Index item, Ejection& best);
  void find_ejection(const Ejection& partial, std::size_t depth, std::size_t first, Index item, Ejection& best);
  [[nodiscard]] bool admits_after(const Ejection& ejection, Index item);
  void top_up(std::size_t bin);
  void shuffle();

  const Model& model_;
  const std::vector<double>& worth_;
  Transaction& change_;
  Random& random_;
  std::vector<double> weights_;
  std::vector<Amount> deficit_;
  Load scratch_;
  double steps_ = 0;
};

}  // namespace sim::detail::solver
