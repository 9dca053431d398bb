#include "sim/analysis/instance_types.hpp"
#include "sim/io/arguments.hpp"

#include "command.hpp"

namespace driver {
namespace {

void add_catalog_flags(po::options_description& flags) {
  // clang-format off
  flags.add_options()
      ("type", many("GLOB"), "only these names, as in 'm7i*'; may repeat")
      ("selector,l", one("LABELS"), "as in 'arch=arm64,category in (c,m),cpu<9'")
      ("pool", one("NAME"), "only what this NodePool of the inputs can launch");
  // clang-format on
}

ExitStatus run_catalog(Call& call) {
  const po::variables_map& flags = call.flags;
  Request request = read_request(call);
  const sim::TypeFilter filter{
      .names = values_of(flags, "type"),
      .labels = sim::parse_type_selector(value_of(flags, "selector").value_or(""), request.snapshot.symbols),
      .pool = value_of(flags, "pool").value_or(""),
      .unavailable = request.options.unavailable};
  const sim::detail::Stopwatch stopwatch;
  const sim::TypeListing listing = sim::list_instance_types(std::move(request.snapshot), request.catalog, filter);
  request.printer.print(listing, stopwatch.seconds());
  return ran;
}

}  // namespace

const Command catalog_command{
    "catalog",
    "[FLAGS] [INPUT...]",
    "Instance types with their allocatable, labels and prices, for the first NodePool's class",
    "catalog --region eu-west-1 -l 'arch=arm64,category in (c,m),cpu<9'\n"
    "catalog cluster.json --pool general",
    add_catalog_flags,
    run_catalog,
    "text json"};

}  // namespace driver
