#include "sim/io/arguments.hpp"

#include "command.hpp"

namespace driver {
namespace {

ExitStatus run_headroom(Call& call) {
  constexpr double largest = 10'000;
  sim::HeadroomOptions options;
  for (const std::string& pattern : values_of(call.flags, "workload")) {
    const auto slashes = std::ranges::count(pattern, '/');
    if (slashes < 1 || slashes > 2 || contains(pattern, '='))
      refuse("--workload is \"{}\"; write it like shop/web or 'shop/*'", pattern);
    options.workloads.push_back(sim::parse_scale(pattern + "=1x"));
  }
  if (const auto text = value_of(call.flags, "up-to")) {
    options.up_to = parse_double(trim(*text, "x"));
    if (const double most = options.up_to.value_or(0); !(most >= 1 && most <= largest))
      refuse("--up-to is \"{}\"; write a multiple from 1 to {}", *text, largest);
  }
  const Request request = read_request(call);
  const sim::Headroom result = sim::headroom(request.snapshot, request.catalog, request.options, options);
  request.printer.print(result, result.timing.solve_seconds);
  return ran;
}

}  // namespace

const Command headroom_command{
    .name = "headroom",
    .usage = "[FLAGS] INPUT...",
    .summary = "How many times today's replicas would run, and which ceilings stop more",
    .examples =
        "headroom cluster.json\n"
        "headroom cluster.json --workload 'shop/*' --up-to 10",
    .flags = {{"workload", many("[KIND/]NAMESPACE/NAME"), "only these workloads grow; globs; may repeat"},
              {"up-to", one("MULTIPLE"), "the largest multiple to try; by default 100, or less in a large cluster"}},
    .run = run_headroom};

}  // namespace driver
