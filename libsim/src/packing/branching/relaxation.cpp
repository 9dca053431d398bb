#include "packing/branching/relaxation.hpp"

#include <cmath>

#include "packing/bounds/supply_rows.hpp"
#include "packing/branching/cutoff.hpp"

namespace sim::detail::solver {
namespace {

/// The pattern program of one node. Its rows are the supplies, the ranges of the types, and the items. Its first
/// columns meet a row at a penalty, so that it is always feasible, and the others are the node's columns.
class NodeProgram {
 public:
  NodeProgram(Node& node, const Cutoff& cutoff, TableKnapsack& table)
      : node_(node),
        model_(node.residual.model()),
        cutoff_(cutoff),
        is_root_(node.rows.empty()),
        unit_(cost_unit(model_)),
        penalty_(absence_penalty(model_)),
        supply_rows_(model_, program_, SupplyRows::All),
        table_(table),
        knapsack_(model_),
        counts_(map_to_vector(model_.items, &Model::Item::count)) {
    add_rows();
    add_columns();
  }

  Relaxed solve(Meter& meter) {
    for (bool extended = false;;) {
      if (meter.spent() || !program_.solve(meter)) return Relaxed::Unfinished;
      const bool falls_short = is_short();
      // More columns could only lower the cost, so they could not raise the bound.
      if (!falls_short && cutoff_.round_up(cost()) <= node_.bound) break;
      // Columns that the solver declines are within its tolerance.
      const bool stalled = extended && program_.pivots() == 0;
      if (!stalled) forget_poor_columns(2 * columns_to_keep());
      extended = !stalled && generate(meter);
      if (node_.bound >= cutoff_.cost()) return Relaxed::Pruned;
      if (extended) continue;
      if (meter.spent()) return Relaxed::Unfinished;
      if (!falls_short || !raise_penalty()) break;
    }
    save();
    return Relaxed::Solved;
  }

 private:
  static constexpr int no_row = -1;

  struct Effort {
    double steps = 0;      // for each type
    double tolerance = 0;  // a pattern is ignored if it gains less than this share of its cost
  };

  /// The cost of the last solution, a little low so that the solver's rounding does not add a whole bin.
  [[nodiscard]] double cost() const { return program_.objective() * unit_ * (1 - 1e-9); }

  // Each row has a place in `rows_` and `Node::rows` that is the same in all nodes.
  [[nodiscard]] static std::size_t least_place(Index type) { return std::size_t{2} * type; }
  [[nodiscard]] static std::size_t most_place(Index type) { return least_place(type) + 1; }
  [[nodiscard]] std::size_t supply_place(int row) const { return 2 * model_.types.size() + row; }
  [[nodiscard]] std::size_t item_place(Index item) const { return supply_place(0) + model_.supplies.size() + item; }
  [[nodiscard]] int column_of(std::size_t position) const { return static_cast<int>(shortfalls_.size() + position); }
  [[nodiscard]] std::size_t columns_to_keep() const { return 3 * shortfalls_.size() + 50; }
  [[nodiscard]] double dual_at(std::size_t place) const {
    return rows_[place] == no_row ? 0 : program_.dual(rows_[place]) * unit_;
  }

  void add_row(std::size_t place, Count least) {
    rows_[place] = program_.add_row(static_cast<double>(least));
    if (least <= 0) return;
    const std::array entry{LinearProgram::Entry{rows_[place], 1}};
    program_.add_column(penalty_, entry);
    shortfalls_.push_back(place);
  }

  void add_rows() {
    rows_.assign(item_place(model_.item_count()), no_row);
    node_.rows.resize(rows_.size());
    for (int row = 0; row < program_.row_count(); ++row) rows_[supply_place(row)] = row;
    for (Index type = 0; type < model_.type_count(); ++type) {
      const BinRange range = node_.residual.range(type);
      if (range.least > 0) add_row(least_place(type), range.least);
      if (range.most < packing::max_copies) add_row(most_place(type), -range.most);
    }
    // An item that has just run out keeps its row for one more node, so that the parent's basis stays dual feasible.
    for (Index item = 0; item < model_.item_count(); ++item) {
      if (counts_[item] > 0 || node_.rows[item_place(item)].tight) add_row(item_place(item), counts_[item]);
    }
  }

  /// A basic column that the node forbids stays, fixed at zero, until the dual simplex method has replaced it.
  void add_columns() {
    std::vector<int> basic;
    for (std::size_t i = 0; i < shortfalls_.size(); ++i) {
      if (node_.rows[shortfalls_[i]].falls_short) basic.push_back(static_cast<int>(i));
    }
    for (Node::Column& column : std::exchange(node_.columns, {})) {
      const bool allowed = allows(*column.pattern);
      if (column.basic) basic.push_back(column_of(node_.columns.size()));
      if (allowed || column.basic) add_column(std::move(column.pattern), allowed);
    }
    std::vector<int> tight;
    for (std::size_t place = 0; place < rows_.size(); ++place) {
      if (rows_[place] != no_row && node_.rows[place].tight) tight.push_back(rows_[place]);
    }
    program_.start_from(basic, tight);
  }

  [[nodiscard]] bool allows(const Pattern& pattern) {
    if (cutoff_.most_bins(pattern.type) == 0) return false;
    scratch_.reset(model_, pattern.type);
    for (const auto& [item, count] : pattern.portions) {
      if (count > counts_[item] || scratch_.allowed_by_marks(model_, item, count) < count) return false;
      scratch_.add(model_, item, count);
    }
    return model_.dimensions != 1 || pattern.portions.empty() ||
           model_.capacity(pattern.type)[0] - scratch_.room[0] >= cutoff_.least_load(pattern.type);
  }

  void add_column(std::shared_ptr<const Pattern> pattern, bool allowed = true) {
    std::vector<LinearProgram::Entry> entries = supply_rows_.entries_of(pattern->type);
    entries.reserve(entries.size() + pattern->portions.size() + 2);
    const auto enter = [&](std::size_t place, Count value) {
      if (rows_[place] != no_row) entries.push_back({rows_[place], static_cast<double>(value)});
    };
    enter(least_place(pattern->type), 1);
    enter(most_place(pattern->type), -1);
    for (const auto& [item, count] : pattern->portions) enter(item_place(item), count);
    program_.add_column(static_cast<double>(model_.types[pattern->type].cost) / unit_, entries,
                        allowed ? std::numeric_limits<double>::max() : 0);
    node_.columns.push_back({std::move(pattern)});
    allowed_.push_back(allowed);
  }

  [[nodiscard]] bool is_short() const {
    for (std::size_t i = 0; i < shortfalls_.size(); ++i) {
      if (program_.value(static_cast<int>(i)) > 1e-7) return true;
    }
    return false;
  }

  /// A higher penalty drives the shortfall out, or raises the prices until they prove that the node has no packing.
  bool raise_penalty() {
    if (penalty_ > 1e5 * absence_penalty(model_)) return false;
    penalty_ *= 30;
    for (std::size_t i = 0; i < shortfalls_.size(); ++i) program_.set_cost(static_cast<int>(i), penalty_);
    return true;
  }

  /// Prices every type, raises the bound, and adds the patterns that would lower the cost. Returns whether there are
  /// any.
  bool generate(Meter& meter) {
    Prices prices{.supplies = supply_rows_.prices()};
    for (Index item = 0; item < model_.item_count(); ++item)
      prices.items.push_back(counts_[item] > 0 ? dual_at(item_place(item)) : 0);
    const std::size_t before = node_.columns.size();
    std::vector<double> most_worth(model_.types.size(), std::numeric_limits<double>::infinity());
    std::vector<Index> open = filtered(indexes(model_.type_count()), [&](Index t) { return cutoff_.most_bins(t) > 0; });
    const Cost reachable = cutoff_.round_up(cost());
    // Short searches find most columns. Longer ones serve the proof, and get little unless they could prune the node.
    const double most_steps = meter.left() * (is_root_ || reachable == cutoff_.cost() ? 0.2 : 0.002);
    for (Effort effort{.steps = 1000.0 * model_.item_count()}; !meter.spent();) {
      std::vector<Index> undecided;
      for (const Index type : open) {
        if (meter.spent() || !price(type, prices, effort, most_worth[type], meter)) undecided.push_back(type);
      }
      node_.bound = std::max(node_.bound, cutoff_.bound_at(prices, most_worth));
      open = std::move(undecided);
      effort = {8 * effort.steps, cutoff_.harmless_gain(cost())};
      if (node_.columns.size() > before || node_.bound >= reachable || open.empty()) break;
      if (effort.steps * static_cast<double>(open.size()) > most_steps) break;
    }
    return node_.columns.size() > before;
  }

  /// Returns whether the search was complete.
  bool price(Index type, const Prices& prices, Effort effort, double& most_worth, Meter& meter) {
    const Model::Type& given = model_.types[type];
    const double break_even = prices.break_even(given) - dual_at(least_place(type)) + dual_at(most_place(type));
    const double to_beat = std::max(break_even, 0.0) * (1 + 1e-9) + effort.tolerance * static_cast<double>(given.cost);
    const double steps = std::min(effort.steps, meter.left());
    Knapsack::Result result =
        model_.dimensions == 1
            ? table_.search(model_, prices.items, {type, to_beat, cutoff_.least_load(type), steps}, meter)
            : knapsack_.search(type, prices.items, counts_, to_beat, steps, meter);
    most_worth = std::min(most_worth, result.most_possible);
    if (break_even < 0) result.loads.emplace_back(model_, type);  // a range may call for more bins than the items do
    for (Load& load : result.loads) {
      if (worth_of(load.portions, prices.items) <= break_even + 2e-7 * unit_) continue;
      std::ranges::sort(load.portions);
      add_column(std::make_shared<const Pattern>(Pattern{type, std::move(load.portions)}));
    }
    return result.most_possible <= std::max(to_beat, result.most_found);
  }

  /// The reduced cost above which a column is not among the best `columns_to_keep`.
  [[nodiscard]] double most_loss() const {
    if (node_.columns.size() <= columns_to_keep()) return std::numeric_limits<double>::infinity();
    std::vector<double> losses(node_.columns.size());
    for (std::size_t i = 0; i < losses.size(); ++i) losses[i] = program_.reduced_cost(column_of(i));
    const auto last = losses.begin() + static_cast<std::ptrdiff_t>(columns_to_keep());
    std::nth_element(losses.begin(), last, losses.end());
    return std::max(*last, 1e-6);
  }

  [[nodiscard]] bool is_poor(std::size_t position, double loss) const {
    return !program_.is_basic(column_of(position)) && program_.reduced_cost(column_of(position)) > loss;
  }

  void forget_poor_columns(std::size_t too_many) {
    if (node_.columns.size() < too_many) return;
    const double loss = most_loss();
    std::vector<int> poor;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < node_.columns.size(); ++i) {
      if (is_poor(i, loss)) {
        poor.push_back(column_of(i));
        continue;
      }
      std::swap(node_.columns[kept], node_.columns[i]);
      allowed_[kept++] = allowed_[i];
    }
    node_.columns.resize(kept);
    allowed_.resize(kept);
    program_.remove_columns(poor);
  }

  void save() {
    const double loss = most_loss();
    std::vector<Node::Column> kept;
    for (std::size_t i = 0; i < node_.columns.size(); ++i) {
      if (allowed_[i] && !is_poor(i, loss))
        kept.push_back({node_.columns[i].pattern, program_.is_basic(column_of(i)), program_.value(column_of(i))});
    }
    node_.columns = std::move(kept);
    for (std::size_t place = 0; place < rows_.size(); ++place) {
      const bool ran_out = place >= item_place(0) && counts_[place - item_place(0)] == 0;
      node_.rows[place] = {.tight = rows_[place] != no_row && !ran_out && program_.is_tight(rows_[place])};
    }
    for (std::size_t i = 0; i < shortfalls_.size(); ++i)
      node_.rows[shortfalls_[i]].falls_short = program_.is_basic(static_cast<int>(i));
  }

  Node& node_;
  const Model& model_;
  const Cutoff& cutoff_;
  bool is_root_;
  double unit_;
  double penalty_;
  LinearProgram program_;
  SupplyRows supply_rows_;
  TableKnapsack& table_;
  Knapsack knapsack_;
  std::vector<Count> counts_;
  std::vector<int> rows_;                // the program's row for each place
  std::vector<std::size_t> shortfalls_;  // the place of each penalty column's row
  std::vector<bool> allowed_;            // for each of the node's columns
  Load scratch_;
};

}  // namespace

Relaxed relax(Node& node, Cost cutoff, TableKnapsack& table, Meter& meter) {
  const Model& model = node.residual.model();
  meter.charge(50'000 + 200 * node.entries());
  const Cutoff limits(node.residual, cutoff);
  node.bound = std::max(node.bound, limits.committed());
  if (node.bound >= cutoff) return Relaxed::Pruned;
  if (model.copies() > 0) return NodeProgram(node, limits, table).solve(meter);
  node.columns.clear();
  return Relaxed::Solved;
}

}  // namespace sim::detail::solver
