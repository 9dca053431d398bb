#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "io/write/answers.hpp"
#include "io/write/bill.hpp"
#include "io/write/envelope.hpp"
#include "io/write/phrases.hpp"
#include "io/write/words.hpp"

namespace sim {
namespace {

using namespace detail;

std::string gap(const Plan& plan) {
  const Currency currency = plan.price_source.currency;
  if (plan.added_cost == HourlyPrice{}) return "";
  const std::string cost = fmt::format("\n{}/h{}, ", currency.hourly(plan.added_cost),
                                       plan.packer ? " as packed by " + printable(*plan.packer) : "");
  if (plan.lower_bound >= plan.added_cost) return cost + "the cheapest possible.";
  if (plan.lower_bound == HourlyPrice{}) return cost + "though the pods that are placed might need no new node.";
  const double added = plan.added_cost.usd();
  const double bound = plan.lower_bound.usd();
  return fmt::format("{}at most {} above the cheapest possible, which is {}/h or more.", cost,
                     gap_text(added, bound, added < 1.099 * bound ? 1 : 0), bound_text(plan.lower_bound, currency));
}

std::string headline(const Plan& plan) {
  const Currency currency = plan.price_source.currency;
  std::size_t on_new = 0;
  for (const NewNode& node : plan.new_nodes) on_new += node.pods.size();
  std::string text = "No new nodes.";
  if (!plan.new_nodes.empty()) {
    text = fmt::format("{} for {}{} an hour, {} a month.", counted(plan.new_nodes.size(), "new node"),
                       std::ranges::any_of(plan.new_nodes, &NewNode::price_estimated) ? "an estimated " : "",
                       currency.hourly(plan.added_cost), currency.monthly(plan.added_cost));
    text += gap(plan);
  }
  if (on_new + plan.placements.size() + plan.pending.size() == 0) return text + " No pod is waiting.\n";
  return fmt::format("{}\nPods: {} to new nodes, {} to nodes that exist, {} Pending.\n{}", text, on_new,
                     plan.placements.size(), plan.pending.size(),
                     plan.new_nodes.empty() ? "" : bill_change_text(plan.bill_before, plan.bill_after, currency));
}

std::string fullness(const std::vector<const NewNode*>& nodes, const std::string& resource) {
  double requested = 0;
  double allocatable = 0;
  for (const NewNode* node : nodes) {
    if (!node->requested.contains(resource) || !node->allocatable.contains(resource)) continue;
    requested += static_cast<double>(node->requested.at(resource));
    allocatable += static_cast<double>(node->allocatable.at(resource));
  }
  return allocatable > 0 ? fmt::format("{:.0f}%", 100 * requested / allocatable) : "-";
}

std::string new_nodes(const Plan& plan) {
  if (plan.new_nodes.empty()) return "";
  const bool merged = plan.new_nodes.size() > most_rows;
  std::vector<std::vector<const NewNode*>> rows;
  std::map<std::tuple<std::string, std::string, std::string, std::string>, std::size_t> row_of;
  for (const NewNode& node : plan.new_nodes) {
    const std::size_t row =
        merged ? row_of.try_emplace({node.pool, node.instance_type, node.zone, node.capacity_type}, rows.size())
                     .first->second
               : rows.size();
    rows.resize(std::max(rows.size(), row + 1));
    rows[row].push_back(&node);
  }
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return row.size(); });

  Table table({merged ? ">NODES" : "NODE", "POOL", "TYPE", "ZONE", "CAPACITY",
               fmt::format(">{}/H{}", plan.price_source.currency.sign(), merged ? " EACH" : ""), ">CPU", ">MEMORY",
               "PODS"});
  for (std::size_t i = 0; i < std::min(rows.size(), most_rows); ++i) {
    const NewNode& first = *rows[i].front();
    Counts workloads;
    for (const NewNode* node : rows[i]) {
      for (const PodRef& pod : node->pods) ++workloads[pod.workload];
    }
    table.add({merged ? std::to_string(rows[i].size()) : first.name, first.pool, first.instance_type, first.zone,
               first.capacity_type, fmt::format("{}{:.4f}", first.price_estimated ? "~" : "", first.price.usd()),
               fullness(rows[i], "cpu"), fullness(rows[i], "memory"),
               workloads.empty() ? "none" : list_counts(workloads, 2)});
  }
  return "\nNew nodes\n" + table.render("  ") + cut_notice(rows.size());
}

/// A table of workloads, with how many of their pods go to or leave which nodes.
template <class Entry>
std::string by_workload(std::string_view title, const std::vector<Entry>& entries) {
  if (entries.empty()) return "";
  std::map<std::string, std::pair<std::size_t, Counts>> workloads;
  for (const Entry& entry : entries) {
    auto& [pods, nodes] = workloads[entry.pod.workload];
    ++pods;
    ++nodes["on " + entry.node];
  }
  Table table({"WORKLOAD", ">PODS", "NODES"});
  std::size_t shown = 0;
  for (const auto& [workload, tally] : workloads) {
    if (shown++ < most_rows)
      table.add({workload, std::to_string(tally.first), list_counts(tally.second, tally.second.size() == 3 ? 3 : 2)});
  }
  return fmt::format("\n{}\n{}{}", title, table.render("  "), cut_notice(workloads.size()));
}

Json advice_json(const Advice& advice) {
  const auto requirement = [](const Advice::Requirement& each) {
    return Json{{"key", each.key}, {"operator", each.operation}, {"values", each.values}};
  };
  return {{"pool", advice.pool},
          {"requirements", map_to_vector(advice.requirements, requirement)},
          {"addedHourlyCost", advice.added_cost.usd()},
          {"hourlySaving", advice.saving.instances.usd()},
          {"hourlyBillSaving", advice.saving.billed.usd()},
          {"driftedNodes", advice.drifted_nodes},
          {"notes", advice.notes}};
}

}  // namespace

std::string to_text(const Plan& plan) {
  const std::string loop =
      plan.loop ? fmt::format("\nThis never settles, and only one turn of the loop is counted above:\n  {}.\n",
                              printable(*plan.loop))
                : "";
  return opening_text(plan.simulated, plan.not_checked) + words_of(plan).headline + loop + new_nodes(plan) +
         by_workload("To nodes that exist", plan.placements) + by_workload("Evicted", plan.evictions) +
         pending_list("Pending", plan.pending) + pending_list("Pending DaemonSet pods", plan.pending_daemon_pods) +
         answers_text(plan.answers, plan.price_source.currency) + advice_text(plan) + plan_notes(plan);
}

std::string to_json(const Plan& plan, const std::optional<Timing>& timing) {
  Json json = envelope("Prediction", plan.warnings, plan.price_source, plan.not_checked, plan.simulated);
  json["summary"] = {{"newNodes", plan.new_nodes.size()},
                     {"pendingPods", plan.pending.size()},
                     {"addedHourlyCost", plan.added_cost.usd()},
                     {"addedHourlyCostRange", {plan.lowest_added_cost.usd(), plan.highest_added_cost.usd()}},
                     {"addedHourlyBill", (plan.bill_after.total() - plan.bill_before.total()).usd()},
                     {"lowerBound", plan.lower_bound.usd()},
                     {"rounds", plan.rounds}};
  json["bill"] = bills_json(plan.bill_before, plan.bill_after);
  json["packer"] = plan.packer ? Json(*plan.packer) : Json();
  json["advice"] = plan.advice ? advice_json(*plan.advice) : Json();
  json["answers"] = answers_json(plan.answers);
  json["loop"] = plan.loop ? Json(*plan.loop) : Json();
  json["uncheckedCeilings"] = plan.unchecked_ceilings;
  json["newNodes"] = map_to_vector(plan.new_nodes, new_node_json);
  json["placements"] = map_to_vector(plan.placements, [](const Placement& each) {
    return Json{{"pod", each.pod.name}, {"workload", each.pod.workload}, {"node", each.node}};
  });
  json["pending"] = map_to_vector(plan.pending, pending_json);
  json["pendingDaemonSetPods"] = map_to_vector(plan.pending_daemon_pods, pending_json);
  json["evictions"] = map_to_vector(plan.evictions, [](const Eviction& each) {
    return Json{{"pod", each.pod.name},
                {"workload", each.pod.workload},
                {"node", each.node},
                {"preemptedBy", text_or_null(each.preempted_by)}};
  });
  return finish(json, timing);
}

std::string detail::advice_text(const Plan& plan) {
  const Currency currency = plan.price_source.currency;
  if (plan.advice_skipped)
    return "\n`--advice always` looks for NodePool requirements that cost less; at this size it takes a while.\n";
  if (!plan.advice) return "";
  const Saving& saving = plan.advice->saving;
  std::string text =
      fmt::format("\nKarpenter would spend {}/h, {:.0f}% less, and save {}, if NodePool {} also required\n",
                  currency.hourly(plan.advice->added_cost), 100 * saving.instances.usd() / plan.added_cost.usd(),
                  saving_text(saving, currency), printable(plan.advice->pool));
  for (const auto& [key, operation, values] : plan.advice->requirements)
    text += printable(fmt::format(R"(  - {{key: {}, operator: {}, values: ["{}"]}})", key, operation,
                                  fmt::join(values, R"(", ")"))) +
            "\n";
  text += "It would have fewer types to fall back on";
  if (plan.advice->drifted_nodes > 0)
    text += fmt::format(", and would replace {} as drifted", counted(plan.advice->drifted_nodes, "running node"));
  for (const std::string& note : plan.advice->notes) text += ".\n" + capitalised(note);
  return text + ".\n";
}

std::string detail::plan_notes(const Plan& plan) {
  const Currency currency = plan.price_source.currency;
  std::string text;
  if (!plan.new_nodes.empty()) {
    text += fmt::format("Prices from the {}.\n", printable(plan.price_source.text));
    if (plan.highest_added_cost > plan.added_cost)
      text += fmt::format("Spot prices move, and EC2 may choose other types than the cheapest: {} to {} an hour.\n",
                          currency.hourly(plan.lowest_added_cost), currency.hourly(plan.highest_added_cost));
    if (plan.rounds > 1 && plan.new_nodes.back().round > 1)
      text += fmt::format("The nodes come in {} rounds, since pods are left over after the first.\n",
                          plan.new_nodes.back().round);
  }
  text += unchecked_ceilings_text(plan.unchecked_ceilings);
  return text.empty() ? text : "\n" + text;
}

Words detail::words_of(const Plan& plan) { return {headline(plan)}; }

}  // namespace sim
