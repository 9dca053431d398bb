#pragma once

#include "analysis/tune/knobs.hpp"

namespace sim::detail::tuning {

/// The `tuned_figures` of a run on a logarithmic scale, whose unit is the least difference that matters: 1% of the
/// cost, 5% of the evictions and 15% of the waiting.
using Point = std::array<double, 3>;

Point point_of(const Replay::Tally& tally);
Point point_of(const std::vector<Replay::Figure>& summary);

/// Whether `a` is behind `b` by at most `slack` in each of the first `figures`.
bool covers(const Point& a, const Point& b, double slack = 0, std::size_t figures = 3);
/// By how much a point is ahead of the one of `others` that comes closest to covering it. Negative if one beats it.
double lead_over(const Point& point, const std::vector<Point>& others, std::size_t figures = 3);

struct Candidate {
  enum class Fate : std::uint8_t { Fit, Beaten, DroppedEarly, OutOfBounds, Unsafe, CutShort };

  Choice choice;
  Settings settings;
  Fate fate = Fate::CutShort;
  std::optional<Point> point;  ///< An estimate, if it was dropped early.
  std::vector<Replay::Figure> summary;
  std::vector<Point> checkpoints;

  [[nodiscard]] std::size_t changes() const {
    return choice.size() - static_cast<std::size_t>(std::ranges::count(choice, 0U));
  }
};

std::vector<Point> fit_points(const std::vector<Candidate>& tried);

/// The fewest fit candidates, and those with the fewest changes, that stand for the whole front. The first of `tried`
/// is today's settings, which is left out, with all that it covers.
std::vector<const Candidate*> find_finalists(const std::vector<Candidate>& tried);

/// Up to `count` untried choices that differ from a good one in one knob, and that promise the most.
std::vector<Choice> propose(const std::vector<Candidate>& tried, const std::vector<Knob>& knobs, std::size_t count);

}  // namespace sim::detail::tuning
