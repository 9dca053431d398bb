#include "io/write/words.hpp"

namespace sim::detail {

std::string cheapest_text(std::vector<Contender> contenders) {
  std::ranges::stable_sort(contenders, {}, &Contender::cost);
  const Contender& best = contenders.front();
  const auto name = [](const Contender& each) { return fmt::format("\"{}\"", printable(each.name)); };
  if (contenders.size() == 1) return fmt::format("{} costs {}.\n", name(best), best.cost_text);
  const auto ties = [&](const Contender& each) { return each.cost_text == best.cost_text; };
  const std::vector<Contender> level =
      filtered(contenders, [&](const Contender& each) { return ties(each) || each.least <= best.most; });
  const Contender* next =
      find_if(contenders, [&](const Contender& each) { return !ties(each) && each.least > best.most; });
  std::string margin;
  if (next != nullptr) {
    const double percent = 100 * (1 - best.cost / next->cost);
    margin = fmt::format(", {:.{}f}% less than {}", percent, percent < 0.1 ? 3 : percent < 10 ? 1 : 0, name(*next));
  }
  if (level.size() == 1) return fmt::format("{} costs least: {}{}.\n", name(best), best.cost_text, margin);
  const std::string names =
      level.size() == 2 ? name(level[0]) + " and " + name(level[1]) : list_some(map_to_vector(level, name));
  return std::ranges::all_of(level, ties)
             ? fmt::format("{} tie at {}{}.\n", names, best.cost_text, margin)
             : fmt::format("{} differ in cost by no more than chance, from {}{}.\n", names, best.cost_text, margin);
}

}  // namespace sim::detail
