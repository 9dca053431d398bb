#include "sim/io/write.hpp"

#include "io/write/escapes.hpp"
#include "io/write/table.hpp"

namespace sim {

using namespace detail;

std::string printable(std::string_view text) { return without_controls(text, Escaping::ForTerminal); }

std::string to_text(const CheckReport& report) {
  if (report.violations.empty()) return "The plan breaks no rule.\n";
  Table table({"RULE", "POD", "NODE", "PROBLEM"});
  for (const Violation& each : report.violations) table.add({each.rule, each.pod, each.node, each.message});
  return fmt::format("The plan has {}.\n\n{}", counted(report.violations.size(), "violation"), table.render("  "));
}

std::string to_text(const TypeListing& listing) {
  const auto price = [](const std::optional<HourlyPrice>& each) {
    return each ? fmt::format("{:.4f}", each->usd()) : "-";
  };
  Table table({"TYPE", "ARCH", ">CPU", ">MEMORY", ">DISK", ">PODS", ">ZONES", ">ON-DEMAND", ">SPOT", "DEVICES"});
  for (const TypeListing::Entry& type : listing.types) {
    std::vector<std::string> devices;
    for (const auto& [name, count] : type.allocatable) {
      if (count > 0 && name.find('/') != std::string::npos && !name.starts_with("vpc."))
        devices.push_back(fmt::format("{} {}", count, name));
    }
    table.add({type.name, type.labels.at("kubernetes.io/arch"), format_millis(type.allocatable.at("cpu")),
               fmt::format("{}Mi", type.allocatable.at("memory") / mebibyte),
               fmt::format("{}Gi", type.allocatable.at("ephemeral-storage") / gibibyte),
               std::to_string(type.allocatable.at("pods")), std::to_string(type.zones.size()),
               price(type.on_demand_price), price(type.spot_price), list_some(devices)});
  }
  return fmt::format(
      "{}\n{}, with their allocatable as Karpenter estimates it. -o json adds the labels.\nPrices in $/h from the "
      "{}.\n",
      table.render(""), counted(listing.types.size(), "instance type"), printable(listing.price_source));
}

}  // namespace sim
