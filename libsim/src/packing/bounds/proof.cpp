#include "packing/bounds/proof.hpp"

#include <cmath>

namespace sim::detail::solver {
namespace {

/// Far above the rounding error of the sums here. Each term is moved by this share to the safe side.
constexpr double rounding_margin = 1e-10;

template <class Number>
double priced(const std::vector<double>& prices, const std::vector<Number>& amounts) {
  long double total = 0;
  for (std::size_t i = 0; i < prices.size(); ++i) total += prices[i] * static_cast<double>(amounts[i]);
  return static_cast<double>(total);
}

}  // namespace

Proof::Proof(const Model& model)
    : prices_{std::vector<double>(model.items.size()), std::vector<double>(model.supplies.size())} {
  for (const Model::Type& type : model.types) grain_ = std::gcd(grain_, type.cost);
}

Proof::Proof(const Model& model, Prices prices, const std::vector<double>& most_worth) : Proof(model) {
  prices_ = std::move(prices);
  const std::vector<Count> counts = map_to_vector(model.items, &Model::Item::count);
  const Count copies = model.copies();
  // The bound is concave in the factor, with a breakpoint wherever another type becomes worth more than it costs.
  struct Breakpoint {
    double factor;
    Index type;
    double gain;
  };
  std::vector<Breakpoint> points;
  for (Index t = 0; t < model.type_count(); ++t) {
    const auto cost = static_cast<double>(model.types[t].cost);
    const double gain = most_worth[t] - (prices_.break_even(model.types[t]) - cost);
    if (gain > 0) points.push_back({cost / gain, t, gain});
  }
  std::ranges::stable_sort(points, {}, &Breakpoint::factor);
  double slope = priced(prices_.items, counts) - priced(prices_.supplies, model.supplies);
  double factor = 0;
  for (auto point = points.begin(); point != points.end() && slope > 0; ++point) {
    factor = point->factor;
    slope -= point->gain * static_cast<double>(model.affordable(point->type, model.supplies, copies));
  }

  for (const Breakpoint& point : points) {
    if (point.factor < factor) profitable_.push_back({point.type, (factor - point.factor) * point.gain});
  }
  for (double& price : prices_.items) price *= factor;
  for (double& price : prices_.supplies) price *= factor;
  value_ = evaluate(model, counts, model.supplies);
}

double Proof::evaluate(const Model& model, const std::vector<Count>& left, const std::vector<Amount>& supplies) const {
  const Count copies = std::reduce(left.begin(), left.end());
  double rebates = priced(prices_.supplies, supplies);
  for (const auto& [type, surplus] : profitable_)
    rebates += surplus * static_cast<double>(model.affordable(type, supplies, copies));
  return priced(prices_.items, left) * (1 - rounding_margin) - rebates * (1 + rounding_margin);
}

Cost Proof::bound_for(const Model& model, const std::vector<Count>& left, const std::vector<Amount>& supplies) const {
  return round_up(evaluate(model, left, supplies));
}

Cost Proof::round_up(double value) const {
  if (grain_ == 0 || !(value > 0)) return 0;
  const double most = packing::max_amount / 2.0;
  return static_cast<Cost>(std::ceil(std::min(value, most) / static_cast<double>(grain_))) * grain_;
}

double cost_unit(const Model& model) {
  const Model::Type* cheapest = find_if(model.types, [](const Model::Type& type) { return type.cost > 0; });
  return cheapest != nullptr ? static_cast<double>(cheapest->cost) : 1;
}

double absence_penalty(const Model& model) {
  return 1 + 4 * static_cast<double>(model.types.back().cost) / cost_unit(model);
}

}  // namespace sim::detail::solver
