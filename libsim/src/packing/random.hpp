#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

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

}  // namespace sim::detail::solver
