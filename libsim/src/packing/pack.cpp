#include "sim/base/error.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/base/text.hpp"
#include "sim/packing/packer.hpp"

namespace sim::packing {

const NamedPacker& Registry::operator[](std::string_view name) const {
  if (const NamedPacker* found = detail::find_named(packers_, name)) return *found;
  throw InputError(fmt::format("\"{}\" is not a packer; write one of {}", name,
                               fmt::join(detail::map_to_vector(packers_, &NamedPacker::name), ", ")));
}

Solution pack(const Problem& problem, const NamedPacker& packer, const Budget& budget) {
  const detail::Stopwatch stopwatch;
  validate(problem);
  Budget rest = budget;
  // Checking the answer takes about as long as validating the problem did.
  if (budget.seconds) rest.seconds = std::max(*budget.seconds - 3 * stopwatch.seconds(), 0.0);
  Solution solution = packer.run(problem, rest);
  if (const auto broken = violations(problem, solution.bins); !broken.empty())
    throw PackerError(fmt::format("the answer of {} is wrong: {}", packer.name, detail::list_some(broken)));

  std::erase_if(solution.bins, [](const Bin& bin) { return bin.items.empty(); });
  std::vector<Count> left = detail::map_to_vector(problem.items, &Item::count);
  solution.cost = 0;
  for (const Bin& bin : solution.bins) {
    solution.cost += problem.types[bin.type].cost;
    for (const std::size_t item : bin.items) --left[item];
  }
  solution.unplaced.clear();
  for (std::size_t item = 0; item < left.size(); ++item)
    solution.unplaced.insert(solution.unplaced.end(), static_cast<std::size_t>(left[item]), item);
  return solution;
}

}  // namespace sim::packing
