#include <re2/re2.h>

#include "sim/io/write.hpp"

#include "io/write/bill.hpp"
#include "io/write/phrases.hpp"
#include "io/write/words.hpp"

namespace sim {
namespace {

using namespace detail;

double share_of(HourlyPrice part, const Bill& bill) {
  return bill.total().nano_usd != 0 ? part.usd() / bill.total().usd() : 0;
}

std::vector<BillPart> unused_parts(const CostReport::Unused& unused) {
  return {{"idle", "Room on nodes that no pod requests", unused.idle},
          {"daemonSets", "DaemonSets' share of the nodes", unused.daemon_sets},
          {"unattachedVolumes", "Volumes that no pod mounts", unused.unattached_volumes},
          {"commitments", "Commitments that cover nothing", unused.commitments},
          {"reservations", "Capacity reservations that hold no node", unused.reservations}};
}

/// Leaves out what costs nothing.
std::string part_table(const char* heading, const std::vector<BillPart>& parts, const CostReport& report) {
  const Currency currency = report.price_source.currency;
  Table table({heading, ">AN HOUR", ">A MONTH", ">SHARE"});
  for (const BillPart& each : parts) {
    if (each.cost != HourlyPrice{})
      table.add({capitalised(each.title), currency.amount(each.cost.usd(), 4), currency.monthly(each.cost),
                 fmt::format("{:.0f}%", 100 * share_of(each.cost, report.bill))});
  }
  return std::ranges::all_of(parts, [](const BillPart& each) { return each.cost == HourlyPrice{}; })
             ? ""
             : "\n" + table.render("  ");
}

std::string row_table(const CostReport& report) {
  const Currency currency = report.price_source.currency;
  Table table({"BY " + report.grouped_by, ">PODS", ">AN HOUR", ">A MONTH", ">OF THAT VOLUMES", ">SHARE"});
  for (const CostReport::Row& row : std::span(report.rows).first(std::min(report.rows.size(), most_rows))) {
    table.add({row.name, row.pods > 0 ? std::to_string(row.pods) : "", currency.amount(row.cost.usd(), 4),
               currency.monthly(row.cost), row.volumes != HourlyPrice{} ? currency.monthly(row.volumes) : "",
               fmt::format("{:.0f}%", 100 * share_of(row.cost, report.bill))});
  }
  return report.rows.empty() ? "" : "\n" + table.render("  ") + cut_notice(report.rows.size());
}

std::string cost_headline(const CostReport& report) {
  const Currency currency = report.price_source.currency;
  const Bill& bill = report.bill;
  std::string text =
      fmt::format("The cluster {} {}{} an hour, {} a month.\n", report.is_predicted ? "would cost" : "costs",
                  hedge_of(bill), currency.hourly(bill.total()), currency.monthly(bill.total()));
  if (bill.has_commitments)
    text +=
        fmt::format("At list prices its instances would cost {} a month. The commitments are taken to be its alone.\n",
                    currency.monthly(bill.list_price));
  if (report.pods_without_node > 0)
    text += fmt::format(
        "That leaves out {} without a node; {}.\n", counted(report.pods_without_node, "pod"),
        report.is_predicted ? "`provsim explain` says why" : "--predicted adds the nodes that would be launched");
  return text;
}

/// A spreadsheet takes a leading apostrophe to mean text. Without it, it would run a name like `=1+1` as a formula, and
/// read one like `1e5`, `03-04` or `true` as a number, a date or a truth value.
std::string csv_text(const std::string& name) {
  const std::string text = printable(name);
  const std::string lower = lower_case(text);
  static const RE2 word("[(]?[a-z].*");
  static const RE2 value("true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/. ]?[0-9][-/. 0-9]*");
  const bool is_plain = RE2::FullMatch(lower, word) && !RE2::FullMatch(lower, value);
  return fmt::format("\"{}{}\"", is_plain ? "" : "'", fmt::join(split(text, "\""), "\"\""));
}

}  // namespace

std::string to_text(const CostReport& report) {
  std::vector<BillPart> parts = parts_of(report.bill);
  parts[1] = {"", "root volumes", report.bill.root_volumes};
  parts.insert(parts.begin() + 2, {"", "persistent volumes", report.bill.persistent_volumes});
  return opening_text(report.simulated, report.not_checked) + words_of(report).headline +
         part_table("PART", parts, report) + row_table(report) +
         part_table("PAID FOR AND UNUSED", unused_parts(report.unused), report) +
         fmt::format("\nNot counted: {}.\nPrices from the {}.\n",
                     list_some(report.not_counted, report.not_counted.size()), printable(report.price_source.text));
}

std::string to_json(const CostReport& report, const std::optional<Timing>& timing) {
  Json json = envelope("Cost", report.warnings, report.price_source, report.not_checked, report.simulated);
  Json summary = bill_json(report.bill);
  summary["monthlyCost"] = report.bill.total().usd_per_month();
  summary["podsWithoutNode"] = report.pods_without_node;
  for (const BillPart& each : unused_parts(report.unused)) summary["unused"][each.name] = each.cost.usd();
  json["summary"] = std::move(summary);
  json["by"] = report.grouped_by;
  json["rows"] = map_to_vector(report.rows, [](const CostReport::Row& row) {
    return Json{{"name", row.name},
                {"pods", row.pods},
                {"hourlyCost", row.cost.usd()},
                {"monthlyCost", row.cost.usd_per_month()},
                {"volumes", row.volumes.usd()}};
  });
  json["notCounted"] = report.not_counted;
  return finish(json, timing);
}

std::string to_csv(const CostReport& report) {
  std::string text = "name,pods,hourlyCost,monthlyCost,volumes,currency\r\n";
  for (const CostReport::Row& row : report.rows) {
    text += fmt::format("{},{},{:.9f},{:.2f},{:.9f},{}\r\n", csv_text(row.name), row.pods, row.cost.usd(),
                        row.cost.usd_per_month(), row.volumes.usd(), report.price_source.currency.code);
  }
  return text;
}

Words detail::words_of(const CostReport& report) { return {cost_headline(report)}; }

}  // namespace sim
