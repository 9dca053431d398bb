#include "sim/io/record.hpp"

#include "command.hpp"
#include "progress_line.hpp"

namespace driver {
namespace {

void add_fetch_flags(po::options_description& flags) {
  // clang-format off
  flags.add_options()
      ("region", one("NAME")->required(), "such as eu-west-1")
      ("out", one("DIR")->required(), "the folder for --catalog; it is made or brought up to date")
      ("profile", one("NAME"), "of the AWS CLI");
  // clang-format on
}

ExitStatus run_fetch(Call& call) {
  if (call.flags.count("input") != 0) throw po::error("it takes no input");
  const auto folder = call.flags["out"].as<std::string>();
  const std::vector<std::string> warnings = [&] {
    const ProgressLine line(*call.err);
    return sim::fetch_catalog(folder,
                              {call.flags["region"].as<std::string>(), value_of(call.flags, "profile").value_or(""),
                               [&](std::string_view file) { line.show(fmt::format("fetching {}", file)); }});
  }();
  print_warnings(call, warnings);
  const sim::Catalog catalog = sim::read_catalog(folder);
  *call.out << sim::printable(fmt::format("{} has {} in {}. Prices from the {}.", folder,
                                          sim::detail::counted(catalog.types.size(), "instance type"),
                                          sim::detail::counted(catalog.zones.size(), "zone"), catalog.price_source))
            << '\n';
  return ran;
}

}  // namespace

const Command catalog_fetch_command{"catalog fetch",
                                    "--region NAME --out DIR",
                                    "Your account's zones, offerings and prices, through the AWS CLI",
                                    "catalog fetch --region eu-west-1 --out eu-west-1",
                                    add_fetch_flags,
                                    run_fetch,
                                    "text",
                                    false};

}  // namespace driver
