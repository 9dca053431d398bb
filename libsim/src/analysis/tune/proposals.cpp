// Pareto local search, guided by an additive model of what each value does to the figures.

#include <cmath>

#include "analysis/tune/front.hpp"

namespace sim::detail::tuning {
namespace {

using Fate = Candidate::Fate;

Point moved(Point point, const Point& by, double times) {
  for (std::size_t i = 0; i < point.size(); ++i) point.at(i) += times * by.at(i);
  return point;
}

/// What each value of each knob adds to a run's point, by ridge regression.
class EffectModel {
 public:
  EffectModel(const std::vector<Candidate>& tried, const std::vector<Knob>& knobs) {
    for (const Knob& knob : knobs) effects_.emplace_back(knob.values.size() + 1);
    std::vector<std::pair<const Choice*, Point>> residuals;
    for (const Candidate& each : tried) {
      note(each.choice, each.fate == Fate::Unsafe);
      if (each.point)
        residuals.emplace_back(&each.choice, moved(*each.point, tried.front().point.value_or(Point{}), -1));
    }
    constexpr int passes = 30;
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t knob = 0; knob < knobs.size(); ++knob) refit(knob, residuals);
    }
  }

  void note(const Choice& choice, bool is_unsafe = false) {
    for (std::size_t knob = 0; knob < choice.size(); ++knob) {
      ++effects_[knob][choice[knob]].runs;
      effects_[knob][choice[knob]].unsafe += is_unsafe ? 1 : 0;
    }
  }

  [[nodiscard]] Point predict(const Point& from, std::size_t knob, std::size_t old_value, std::size_t value) const {
    return moved(moved(from, effects_[knob][value].shift, 1), effects_[knob][old_value].shift, -1);
  }

  /// How much better than predicted a value may turn out. One that has never been tried comes before all else.
  [[nodiscard]] double hope(std::size_t knob, std::size_t value) const {
    const Effect& effect = effects_[knob][value];
    return effect.runs == 0 ? 1000 : 3 / std::sqrt(effect.runs) - 6 * effect.unsafe / effect.runs;
  }

 private:
  struct Effect {
    Point shift{};
    double runs = 0;
    double unsafe = 0;
  };

  void refit(std::size_t knob, std::vector<std::pair<const Choice*, Point>>& residuals) {
    constexpr double ridge = 0.1;
    for (std::size_t value = 1; value < effects_[knob].size(); ++value) {
      Point& shift = effects_[knob][value].shift;
      Point sum = moved({}, shift, -ridge);
      double weight = ridge;
      for (const auto& [choice, residual] : residuals) {
        if ((*choice)[knob] != value) continue;
        sum = moved(sum, residual, 1);
        ++weight;
      }
      shift = moved(shift, sum, 1 / weight);
      for (auto& [choice, residual] : residuals)
        residual = moved(residual, sum, (*choice)[knob] == value ? -1 / weight : 0);
    }
  }

  std::vector<std::vector<Effect>> effects_;
};

/// Cost and evictions count for more than waiting, which mostly follows them.
double promise_of(const Point& point, const std::vector<Point>& known) {
  return std::max(lead_over(point, known, 2), lead_over(point, known) / 2 - 1.5);
}

struct Neighbour {
  Point point{};  // the mean of what its tried neighbours predict
  double parents = 0;
  std::size_t knob = 0;
  double handicap = 0;
};

std::map<Choice, Neighbour> neighbours_of(const std::vector<Candidate>& tried, const std::vector<Knob>& knobs,
                                          const EffectModel& model) {
  constexpr double for_each_change = 0.15;
  constexpr double for_being_out_of_bounds = 3;
  constexpr double for_being_simpler = 2;
  std::map<Choice, Neighbour> found;
  for (const Candidate& parent : tried) {
    if (!parent.point || parent.fate == Fate::Unsafe) continue;
    for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
      Choice choice = parent.choice;
      for (choice[knob] = 0; choice[knob] <= knobs[knob].values.size(); ++choice[knob]) {
        Neighbour& next = found[choice];
        const Point guess = model.predict(*parent.point, knob, parent.choice[knob], choice[knob]);
        next.point = moved(next.point, moved(guess, next.point, -1), 1 / ++next.parents);
        next.knob = knob;
        next.handicap = for_each_change * static_cast<double>(Candidate{choice}.changes()) +
                        (parent.fate == Fate::OutOfBounds ? for_being_out_of_bounds : 0);
      }
    }
  }
  // An option should hold no change that does nothing, so each change of a finalist is soon tried undone.
  for (const Candidate* finalist : find_finalists(tried)) {
    for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
      Choice simpler = finalist->choice;
      simpler[knob] = 0;
      Neighbour& next = found[simpler];
      next.handicap = std::min(next.handicap, -for_being_simpler);
    }
  }
  for (const Candidate& each : tried) found.erase(each.choice);
  return found;
}

}  // namespace

std::vector<Choice> propose(const std::vector<Candidate>& tried, const std::vector<Knob>& knobs, std::size_t count) {
  EffectModel model(tried, knobs);
  std::map<Choice, Neighbour> neighbours = neighbours_of(tried, knobs, model);
  std::vector<Point> known;
  for (const Candidate& each : tried) {
    if (each.point && (each.fate == Fate::Fit || each.fate == Fate::OutOfBounds)) known.push_back(*each.point);
  }
  std::vector<Choice> chosen;
  while (chosen.size() < count && !neighbours.empty()) {
    const auto scores = map_to_vector(neighbours, [&](const auto& each) {
      const Neighbour& next = each.second;
      return promise_of(next.point, known) + model.hope(next.knob, each.first[next.knob]) - next.handicap;
    });
    const auto best = std::next(neighbours.begin(), std::ranges::max_element(scores) - scores.begin());
    // The rest of the batch takes the prediction for true, and so looks elsewhere.
    known.push_back(best->second.point);
    model.note(chosen.emplace_back(best->first));
    neighbours.erase(best);
  }
  return chosen;
}

}  // namespace sim::detail::tuning
