#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>

namespace sim::detail {

/// Makes the choices that the real controllers make at random. Without a seed it always takes the first option.
class TieBreaker {
 public:
  explicit TieBreaker(std::optional<std::uint64_t> seed = std::nullopt) {
    if (seed) generator_.emplace(*seed);
  }

  [[nodiscard]] bool seeded() const { return generator_.has_value(); }

  /// An index below `count`. It uses a modulo because the standard's distributions differ between libraries.
  std::size_t pick(std::size_t count) { return generator_ && count > 1 ? (*generator_)() % count : 0; }

  /// Reservoir sampling: whether the `nth` tied option, counted from 1, replaces the current choice.
  bool replaces_choice(std::size_t nth) { return pick(nth) + 1 == nth; }

 private:
  std::optional<std::mt19937_64> generator_;
};

}  // namespace sim::detail
