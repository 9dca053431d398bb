// The full program has a column for each lot in each kind of bin, which is too many. So it starts with a few kinds, and
// adds those that the current duals cannot show to be unprofitable.

#include <array>

#include "packing/bounds/aggregate_model.hpp"
#include "packing/bounds/quick_bounds.hpp"
#include "packing/bounds/supply_rows.hpp"

namespace sim::detail::solver {
namespace {

class PerTypeProgram {
 public:
  explicit PerTypeProgram(const Model& model)
      : model_(model),
        aggregate_(model),
        unit_(cost_unit(model)),
        supplies_(model, program_, SupplyRows::Shared),
        is_active_(aggregate_.kinds.size()) {
    for (const AggregateModel::Lot& lot : aggregate_.lots) {
      lot_rows_.push_back(program_.add_row(lot.count));
      program_.add_column(absence_penalty(model), std::array{LinearProgram::Entry{lot_rows_.back(), 1}});
    }
    for (std::size_t kind = 0; kind < aggregate_.kinds.size(); ++kind) {
      if (type_of(kind).cost == 0) activate(kind);
    }
    for (const AggregateModel::Lot& lot : aggregate_.lots) cover(lot);
  }

  Valuation run(Meter& meter) {
    constexpr int most_rounds = 24;
    Valuation best = solve_and_price(meter);
    for (int round = 0; round < most_rounds && !meter.spent() && activate_profitable(); ++round) {
      Valuation next = solve_and_price(meter);
      if (next.proof.value() >= best.proof.value()) best = std::move(next);
    }
    return best;
  }

 private:
  struct Active {
    std::size_t kind;
    int first_row;  // one for each dimension
  };

  [[nodiscard]] const Model::Type& type_of(std::size_t kind) const {
    return model_.types[aggregate_.kinds[kind].types.front()];
  }
  [[nodiscard]] Eigen::Index dimensions() const { return aggregate_.sizes.cols(); }

  void cover(const AggregateModel::Lot& lot) {
    std::optional<std::size_t> cheapest;
    double least = std::numeric_limits<double>::infinity();
    bool covered = false;
    aggregate_.item_classes[lot.item_class].kinds.for_each([&](std::size_t kind) {
      if (type_of(kind).cost == 0) return;
      covered |= is_active_[kind];
      const double price = static_cast<double>(type_of(kind).cost) *
                           lot.size.cwiseQuotient(aggregate_.kinds[kind].capacity.cwiseMax(1e-30)).maxCoeff();
      if (price < least) std::tie(least, cheapest) = std::pair(price, kind);
    });
    if (cheapest && !covered) activate(*cheapest);
  }

  void activate(std::size_t index) {
    const AggregateModel::Kind& kind = aggregate_.kinds[index];
    std::vector<LinearProgram::Entry> entries;
    for (const double capacity : kind.capacity) entries.push_back({program_.add_row(0), capacity * row_scale});
    const int first_row = entries.front().row;
    if (!kind.pooled) append(entries, supplies_.entries_of(kind.types.front()));
    program_.add_column(static_cast<double>(type_of(index).cost) / unit_, entries, kind.most);
    active_.push_back({index, first_row});
    is_active_[index] = true;
    for (std::size_t i = 0; i < aggregate_.lots.size(); ++i) {
      const AggregateModel::Lot& lot = aggregate_.lots[i];
      if (!aggregate_.item_classes[lot.item_class].kinds.contains(index)) continue;
      entries.assign({{lot_rows_[i], 1}});
      for (int d = 0; d < dimensions(); ++d) {
        if (lot.size[d] > 0) entries.push_back({first_row + d, -lot.size[d] * row_scale});
      }
      program_.add_column(0, entries);
    }
  }

  /// A column for each active kind, with its dual price for each dimension, and then a unit column for each dimension.
  [[nodiscard]] Eigen::MatrixXd dual_rates() const {
    Eigen::MatrixXd rates(dimensions(), std::ssize(active_) + dimensions());
    for (Eigen::Index a = 0; a < std::ssize(active_); ++a) {
      for (int d = 0; d < dimensions(); ++d) rates(d, a) = program_.dual(active_[a].first_row + d) * row_scale * unit_;
    }
    rates.rightCols(dimensions()).setIdentity();
    return rates;
  }

  /// An item is worth the least that an active kind charges for it. If no item of a kind is worth more than a factor
  /// times its charge at some rates, a bin is worth at most that factor times the charge for its capacity.
  Valuation solve_and_price(Meter& meter) {
    program_.solve(meter);
    const Eigen::MatrixXd rates = dual_rates();
    const Eigen::MatrixXd charges = aggregate_.sizes * rates;
    prices_ = {std::vector<double>(model_.items.size()), supplies_.prices()};
    Eigen::MatrixXd factors = Eigen::MatrixXd::Zero(rates.cols(), std::ssize(aggregate_.kinds));
    for (const AggregateModel::ItemClass& item_class : aggregate_.item_classes) {
      Eigen::VectorXd highest = Eigen::VectorXd::Zero(rates.cols());
      for (const Index item : item_class.items) {
        double& worth = prices_.items[item] = absence_penalty(model_) * unit_;
        for (Eigen::Index a = 0; a < std::ssize(active_); ++a) {
          if (item_class.kinds.contains(active_[a].kind)) worth = std::min(worth, charges(item, a));
        }
        if (worth > 0) highest = highest.cwiseMax(worth * charges.row(item).transpose().cwiseInverse());
      }
      item_class.kinds.for_each([&](std::size_t kind) {
        auto column = factors.col(static_cast<Eigen::Index>(kind));
        column = column.cwiseMax(highest);
      });
    }
    meter.charge(4 * charges.size() + std::ssize(aggregate_.item_classes) * factors.size());

    most_worth_.assign(model_.types.size(), 0);
    std::vector<double> shares(model_.capacities.size());
    for (Eigen::Index kind = 0; kind < factors.cols(); ++kind) {
      const Eigen::ArrayXd factor = factors.col(kind);
      const Eigen::ArrayXd worth = factor * (rates.transpose() * aggregate_.kinds[kind].capacity).array();
      Eigen::Index best = 0;
      factor.isFinite().select(worth, factor).minCoeff(&best);
      for (const Index type : aggregate_.kinds[kind].types) {
        const Eigen::VectorXd parts = aggregate_.capacities.row(type).transpose().cwiseProduct(rates.col(best));
        most_worth_[type] = std::isfinite(factor[best]) ? factor[best] * parts.sum() : model_.worth_at(prices_.items);
        for (std::size_t d = 0; d < model_.dimensions && parts.sum() > 0; ++d)
          shares[type * model_.dimensions + d] = parts[static_cast<Eigen::Index>(d)] / parts.sum();
      }
    }
    return conclude(std::move(shares));
  }

  [[nodiscard]] Valuation conclude(std::vector<double> shares) const {
    Valuation valuation{Proof(model_, prices_, most_worth_), most_worth_, std::move(shares)};
    const auto highest = static_cast<std::size_t>(std::ranges::max_element(prices_.items) - prices_.items.begin());
    const double scale =
        prices_.items[highest] > 0 ? valuation.proof.prices().items[highest] / prices_.items[highest] : 0;
    for (double& worth : valuation.most_worth) worth *= scale;
    return valuation;
  }

  bool activate_profitable() {
    constexpr std::size_t most_at_once = 3;
    std::vector<std::pair<double, std::size_t>> profitable;
    for (std::size_t kind = 0; kind < aggregate_.kinds.size(); ++kind) {
      if (is_active_[kind]) continue;
      const double ratio = most_worth_[aggregate_.kinds[kind].types.front()] / prices_.break_even(type_of(kind));
      if (ratio > 1 + 1e-6) profitable.emplace_back(-ratio, kind);
    }
    std::ranges::sort(profitable);
    profitable.resize(std::min(profitable.size(), most_at_once + active_.size() / 4));
    for (const auto& [ratio, kind] : profitable) activate(kind);
    return !profitable.empty();
  }

  /// Items take a hundredth of the largest bin or less, so capacity rows are scaled to hundredths.
  static constexpr double row_scale = 100;

  const Model& model_;
  AggregateModel aggregate_;
  double unit_;
  LinearProgram program_;
  SupplyRows supplies_;
  std::vector<int> lot_rows_;
  std::vector<Active> active_;
  std::vector<bool> is_active_;
  Prices prices_;  // `prices_` and `most_worth_` are from the latest round
  std::vector<double> most_worth_;
};

}  // namespace

Valuation per_type_valuation(const Model& model, Meter& meter) { return PerTypeProgram(model).run(meter); }

}  // namespace sim::detail::solver
