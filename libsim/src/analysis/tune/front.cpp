#include "analysis/tune/front.hpp"

#include <cmath>

namespace sim::detail::tuning {

/// A few evictions or a minute of waiting count for little, however they compare with none.
Point point_of(const Replay::Tally& tally) {
  return {std::log(tally.cost + 1e-6) / 0.01, std::log(tally.evictions + 2) / 0.05,
          std::log(tally.pending_pod_seconds + 60) / 0.15};
}

Point point_of(const std::vector<Replay::Figure>& summary) {
  const auto figure = [&](std::size_t index) { return Replay::figure_in(summary, tuned_figures.at(index)); };
  return point_of(Replay::Tally{{}, figure(0), figure(1), figure(2)});
}

bool covers(const Point& a, const Point& b, double slack, std::size_t figures) {
  return lead_over(b, {a}, figures) <= slack;
}

double lead_over(const Point& point, const std::vector<Point>& others, std::size_t figures) {
  double least = std::numeric_limits<double>::max();
  for (const Point& other : others) {
    double most = std::numeric_limits<double>::lowest();
    for (std::size_t i = 0; i < figures; ++i) most = std::max(most, other.at(i) - point.at(i));
    least = std::min(least, most);
  }
  return least;
}

std::vector<Point> fit_points(const std::vector<Candidate>& tried) {
  std::vector<Point> points;
  for (const Candidate& each : tried) {
    if (each.fate == Candidate::Fate::Fit && each.point) points.push_back(*each.point);
  }
  return points;
}

std::vector<const Candidate*> find_finalists(const std::vector<Candidate>& tried) {
  // An option that only waits less must do so clearly, or there would be too many to choose from.
  constexpr double slack_for_waiting = 3;
  const std::vector<Point> all = fit_points(tried);
  std::vector<std::pair<const Candidate*, Point>> near;
  for (const Candidate& each : tried) {
    const bool is_fit = each.fate == Candidate::Fate::Fit;
    if (each.point && is_fit && (&each == &tried.front() || lead_over(*each.point, all) >= -0.5))
      near.emplace_back(&each, *each.point);
  }
  std::ranges::stable_sort(near, {}, [](const auto& each) { return std::pair(each.first->changes(), each.second); });
  std::vector<std::pair<const Candidate*, Point>> kept;
  const auto lead = [&](const Point& point, std::size_t figures) {
    return lead_over(point, map_to_vector(kept, [](const auto& each) { return each.second; }), figures);
  };
  for (const auto& each : near) {
    if (lead_over(each.second, all, 2) >= -0.5 && lead(each.second, 2) > 1) kept.push_back(each);
    if (kept.empty() && each.first == &tried.front()) kept.push_back(each);
  }
  for (const auto& each : near) {
    if (lead(each.second, 3) > slack_for_waiting) kept.push_back(each);
  }
  std::ranges::sort(kept, {}, [](const auto& each) { return each.second; });
  std::vector<const Candidate*> finalists;
  for (auto each = kept.begin(); each != kept.end(); ++each) {
    const bool is_beaten =
        std::any_of(kept.begin(), each, [&](const auto& other) { return covers(other.second, each->second); });
    if (!is_beaten && each->first != &tried.front()) finalists.push_back(each->first);
  }
  return finalists;
}

}  // namespace sim::detail::tuning
