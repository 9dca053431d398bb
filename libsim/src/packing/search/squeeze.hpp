#pragma once

#include <array>
#include <vector>

#include "packing/meter.hpp"
#include "packing/random.hpp"
#include "packing/search/draft.hpp"

namespace sim::detail::solver {

/// Works the copies in a draft's pool into its bins. A copy that fits nowhere pushes out the lightest copies that make
/// room for it, and gains weight, so the awkward items end up inside and the easy ones go round.
class Squeezer {
 public:
  Squeezer(const Model& model, const std::vector<double>& worth, Draft& draft, Random& random)
      : model_(model), worth_(worth), draft_(draft), random_(random), deficit_(model.dimensions) {}

  /// Returns whether the pool came to be empty. It gives up after `patience` steps in which the pool got no lighter.
  bool run(double patience, Meter& meter);

 private:
  struct Exchange {
    std::size_t bin = 0;
    std::array<Portion, 3> out{};
    double weight = 0;
  };

  void step();
  void look_at(std::size_t bin, Index item, Exchange& best);
  void look_for_ejection(const Exchange& partial, std::size_t depth, std::size_t first, Index item, Exchange& best);
  [[nodiscard]] bool admits_after(const Exchange& exchange, Index item);
  void top_up(std::size_t bin);
  void shuffle();

  const Model& model_;
  const std::vector<double>& worth_;
  Draft& draft_;
  Random& random_;
  std::vector<double> weights_;
  std::vector<Amount> deficit_;
  Load scratch_;
  double steps_ = 0;
};

}  // namespace sim::detail::solver
