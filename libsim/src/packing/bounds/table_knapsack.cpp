#include "packing/bounds/table_knapsack.hpp"

#include <Eigen/Core>

namespace sim::detail::solver {
namespace {

constexpr std::size_t most_table_cells = 1U << 21U;
constexpr std::size_t most_table_width = 1U << 12U;
/// Keeps the recursion within a thread's stack.
constexpr std::size_t most_portions_searched = 256;
/// An item is in at most this many loads of one search. Loads that share few items make better columns.
constexpr int most_loads_per_item = 3;

}  // namespace

Knapsack::Result TableKnapsack::search(const Model& model, const std::vector<double>& worth, const Request& request,
                                       Meter& meter) {
  model_ = &model;
  load_.reset(model, request.type);
  steps_ = 30.0 * model.item_count();
  gather(worth, request);
  fill_table();
  threshold_ = unexplored_ = request.worth_to_beat;
  step_limit_ = steps_ + request.steps;
  branch(0, 0);
  Knapsack::Result result{.most_possible = std::max(threshold_, unexplored_)};
  if (threshold_ > request.worth_to_beat) {
    result.most_found = threshold_;
    result.loads.push_back(best_);
    add_varied_loads(result.loads, request.worth_to_beat);
  }
  meter.charge(steps_);
  return result;
}

void TableKnapsack::gather(const std::vector<double>& worth, const Request& request) {
  const Amount capacity = load_.room[0];
  const std::size_t widest =
      std::clamp<std::size_t>(most_table_cells / (model_->items.size() + 1), 2, most_table_width);
  for (shift_ = 0; static_cast<std::size_t>(capacity >> shift_) >= widest;) ++shift_;
  width_ = static_cast<std::size_t>(capacity >> shift_) + 1;
  most_waste_ = shift_ == 0 ? capacity - request.least_load : capacity;
  candidates_.clear();
  for (Index item = 0; item < model_->item_count(); ++item) {
    // An item without worth may still be needed to reach the least load.
    if (model_->items[item].count == 0 || (worth[item] <= 0 && most_waste_ >= capacity)) continue;
    const Amount size = model_->size(item)[0];
    if (const Count copies = load_.room_for(*model_, item, model_->items[item].count); copies > 0)
      candidates_.push_back({item, copies, worth[item], size, static_cast<std::size_t>(size >> shift_)});
  }
  std::ranges::stable_sort(candidates_, std::greater{}, &Candidate::size);
}

void TableKnapsack::fill_table() {
  // One spare row lets each pass read one row and write another, so that it can be vectorised.
  table_.resize(std::max(table_.size(), (candidates_.size() + 2) * width_));
  const auto width = static_cast<Eigen::Index>(width_);
  const auto row = [&](std::size_t i) { return Eigen::Map<Eigen::ArrayXd>(&table_[i * width_], width); };
  for (Eigen::Index room = 0; room < width; ++room)
    row(candidates_.size())[room] = room <= most_waste_ ? 0 : -std::numeric_limits<double>::infinity();
  for (std::size_t i = candidates_.size(); i-- > 0;) {
    const Candidate& each = candidates_[i];
    std::size_t source = i + 1;
    // Bundles of 1, 2, 4 and so on, and one of the remainder, add up to any number of copies.
    for (Count left = each.copies, bundle = 1; left > 0; left -= bundle, bundle = std::min(2 * bundle, left)) {
      if (source == i) {
        source = candidates_.size() + 1;
        row(source) = row(i);
      }
      const auto cells = static_cast<Eigen::Index>(each.cells) * bundle;
      const double gain = each.worth * static_cast<double>(bundle);
      row(i).head(cells) = row(source).head(cells);
      row(i).tail(width - cells) = row(source).tail(width - cells).max(row(source).head(width - cells) + gain);
      source = i;
      steps_ += static_cast<double>(width_) / 4;
    }
  }
}

double TableKnapsack::most_worth(std::size_t first, Amount room) const {
  return table_[first * width_ + static_cast<std::size_t>(room >> shift_)];
}

void TableKnapsack::branch(std::size_t first, double worth) {
  const Amount room = load_.room[0];
  if (worth > threshold_ && room <= most_waste_) std::tie(threshold_, best_) = std::tie(worth, load_);
  const auto fitting = std::partition_point(candidates_.begin() + static_cast<std::ptrdiff_t>(first), candidates_.end(),
                                            [&](const Candidate& each) { return each.size > room; });
  steps_ += 20;
  for (auto position = static_cast<std::size_t>(fitting - candidates_.begin()); position < candidates_.size();
       ++position) {
    const double most = worth + most_worth(position, room);
    if (most <= threshold_) return;
    if (steps_ > step_limit_ || load_.portions.size() >= most_portions_searched) {
      unexplored_ = std::max(unexplored_, most);
      return;
    }
    try_candidate(position, worth);
  }
}

void TableKnapsack::try_candidate(std::size_t position, double worth) {
  const Candidate& chosen = candidates_[position];
  steps_ += 4;
  if (chosen.uses >= most_loads_per_item) return;
  const Amount room = load_.room[0];
  const bool all_fit = chosen.size * chosen.copies <= room;
  for (Count copies = all_fit ? chosen.copies : room / chosen.size; copies > 0; --copies) {
    const double total = worth + chosen.worth * static_cast<double>(copies);
    steps_ += 3;
    if (steps_ > step_limit_) {
      unexplored_ = std::max(unexplored_, worth + most_worth(position, room));
      return;
    }
    if (total + most_worth(position + 1, room - chosen.size * copies) <= threshold_) continue;
    if (load_.allowed_by_marks(*model_, chosen.item, copies) < copies) continue;
    load_.add(*model_, chosen.item, copies);
    branch(position + 1, total);
    load_.add(*model_, chosen.item, -copies);
  }
}

/// For each candidate, briefly searches the loads in which it is the largest item.
void TableKnapsack::add_varied_loads(std::vector<Load>& loads, double worth_to_beat) {
  std::vector<std::size_t> positions(model_->items.size());
  for (std::size_t i = 0; i < candidates_.size(); ++i) positions[candidates_[i].item] = i;
  for (std::size_t first = 0; first < candidates_.size(); ++first) {
    threshold_ = worth_to_beat;
    step_limit_ = steps_ + 3000;
    try_candidate(first, 0);
    if (threshold_ == worth_to_beat || best_.portions == loads.front().portions) continue;
    for (const Portion& each : best_.portions) ++candidates_[positions[each.item]].uses;
    loads.push_back(best_);
  }
}

}  // namespace sim::detail::solver
