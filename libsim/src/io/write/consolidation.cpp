#include "io/write/answers.hpp"
#include "io/write/bill.hpp"
#include "io/write/envelope.hpp"
#include "io/write/phrases.hpp"
#include "io/write/words.hpp"

namespace sim {
namespace {

using namespace detail;

std::string savings_headline(const Consolidation& result) {
  std::size_t removed = 0;
  std::size_t launched = 0;
  for (const Action& action : result.actions) {
    removed += action.remove.size();
    launched += action.new_nodes.size();
  }
  const Currency currency = result.price_source.currency;
  Saving saving = Saving::between(result.bill_before, result.bill_after);
  const bool adds = (saving.under_commitments ? saving.billed : saving.instances).nano_usd < 0;
  if (adds) saving = Saving::between(result.bill_after, result.bill_before);
  const std::string rest = fmt::format("; under the same blockers no cluster costs less than {}/h.\n{}",
                                       bound_text(result.lower_bound, currency),
                                       bill_change_text(result.bill_before, result.bill_after, currency));
  const std::string actor = result.packer ? "The packer " + printable(*result.packer) : result.autoscaler;
  const char* hedge = hedge_of(result.bill_before.is_estimate ? result.bill_before : result.bill_after);
  if (result.actions.empty())
    return fmt::format("{} removes no node.\n{}/h{}", actor, capitalised(hedge + currency.hourly(result.cost_after)),
                       rest);
  return fmt::format("{} removes {} and launches {}, with {}. That {} {}{}.\n{}/h before and {}/h after{}", actor,
                     counted(removed, "node"), launched, counted(result.evictions, "eviction"), adds ? "adds" : "saves",
                     hedge, saving_text(saving, currency), currency.hourly(result.cost_before),
                     currency.hourly(result.cost_after), rest);
}

std::string lost_pods_line(const std::vector<Action>& actions) {
  std::vector<std::string> pods;
  for (const Action& action : actions) append(pods, action.lost_pods);
  if (pods.empty()) return "";
  return fmt::format("It ends {} that no controller creates again: {}.\n", counted(pods.size(), "pod"),
                     printable(list_some(pods)));
}

/// A line for each of the three blockers that cost the most.
std::string blocker_lines(const std::vector<Blocker>& blockers, Currency currency) {
  constexpr std::size_t most = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(blockers.size(), most); ++i) {
    const Blocker& each = blockers[i];
    const std::string worth = each.saving && each.saving->instances.nano_usd > 0
                                  ? ": " + saving_text(*each.saving, currency)
                                  : "; removing only this blocker saves nothing";
    text += printable(fmt::format("{} holds {} ({}){}.", each.object,
                                  each.nodes.size() == 1 ? each.nodes.front() : counted(each.nodes.size(), "node"),
                                  to_string(each.reason), each.saving ? worth : "")) +
            "\n";
  }
  return blockers.size() > most ? text + fmt::format("-o json ranks all {} blockers.\n", blockers.size()) : text;
}

/// Lists one or two nodes by name, and more by instance type.
std::string removals(const std::vector<PricedNode>& nodes) {
  if (nodes.size() == 1) return fmt::format("{} ({})", nodes.front().name, nodes.front().instance_type);
  if (nodes.size() == 2) return fmt::format("{}, {}", nodes.front().name, nodes.back().name);
  return list_counts(count_by(nodes, &PricedNode::instance_type), 3);
}

std::string action_table(const std::vector<Action>& actions, Currency currency) {
  if (actions.empty()) return "";
  Table table({"ACTION", "REMOVES", "LAUNCHES", ">EVICTIONS", ">SAVES A MONTH", ""});
  for (std::size_t i = 0; i < std::min(actions.size(), most_rows); ++i) {
    const Action& action = actions[i];
    Counts launched;
    for (const NewNode& node : action.new_nodes) ++launched[node.instance_type + " " + node.capacity_type];
    table.add({std::string(to_string(action.kind)), removals(action.remove), list_counts(launched, 2),
               std::to_string(action.evictions),
               action.saving.under_commitments ? fmt::format("{} ({} at list)", currency.monthly(action.saving.billed),
                                                             currency.monthly(action.saving.instances))
                                               : currency.monthly(action.saving.instances),
               action.after ? fmt::format("after {} min{}{}", action.after->count() / 60'000,
                                          action.cause.empty() ? "" : ", ", action.cause)
                            : action.cause});
  }
  return "\n" + table.render("  ") + cut_notice(actions.size());
}

std::string kept_list(std::string_view title, const Consolidation& result, bool (*belongs)(const KeptNode&)) {
  const Currency currency = result.price_source.currency;
  std::string text;
  std::size_t count = 0;
  for (const KeptNode& each : result.kept) {
    if (!belongs(each) || count++ >= most_rows) continue;
    text += printable(fmt::format("  {} ({}, {} a month): {}", each.node.name, each.node.instance_type,
                                  currency.monthly(each.node.price), to_string(each.reason)));
    text += fmt::format("\n    {}\n", printable(each.message)) +
            counterfactuals_text(each.counterfactuals, "it is removed or replaced", 4, currency);
  }
  return count == 0 ? "" : fmt::format("\n{}\n{}{}", title, text, cut_notice(count));
}

Json action_json(const Action& action) {
  Json moves = Json::array();
  Json stranded = Json::array();
  for (const Move& move : action.moves) {
    if (move.node.empty()) {
      stranded.push_back(move.pod.name);
    } else {
      moves.push_back({{"pod", move.pod.name},
                       {"workload", move.pod.workload},
                       {"from", text_or_null(move.from)},
                       {"node", move.node}});
    }
  }
  return {{"kind", to_string(action.kind)},
          {"remove", map_to_vector(action.remove, &PricedNode::name)},
          {"hourlySaving", action.saving.instances.usd()},
          {"hourlyBillSaving", action.saving.billed.usd()},
          {"evictions", action.evictions},
          {"cause", text_or_null(action.cause)},
          {"afterSeconds", action.after ? Json(action.after->count() / 1000) : Json()},
          {"newNodes", map_to_vector(action.new_nodes, new_node_json)},
          {"moves", std::move(moves)},
          {"leftPending", std::move(stranded)},
          {"lostPods", action.lost_pods}};
}

}  // namespace

std::string to_text(const Consolidation& result) {
  const std::string loop =
      result.loop ? fmt::format("\nIt stops here, as provisioning never settles:\n  {}.\n", printable(*result.loop))
                  : "";
  return opening_text(result.simulated, result.not_checked) + words_of(result).headline +
         action_table(result.actions, result.price_source.currency) + loop +
         kept_list("Churn", result, [](const KeptNode& each) { return each.reason == KeepReason::Churn; }) +
         kept_list("Drifted, and not replaced", result, [](const KeptNode& each) { return each.drifted; }) +
         pending_list("Pending", result.pending) +
         kept_list("Kept", result,
                   [](const KeptNode& each) { return !each.drifted && each.reason != KeepReason::Churn; }) +
         fmt::format("\nPrices from the {}.\n", printable(result.price_source.text));
}

std::string to_json(const Consolidation& result, const std::optional<Timing>& timing) {
  Json json = envelope("Consolidation", result.warnings, result.price_source, result.not_checked, result.simulated);
  json["summary"] = {{"hourlyCostBefore", result.cost_before.usd()},
                     {"hourlyCostAfter", result.cost_after.usd()},
                     {"hourlyBillBefore", result.bill_before.total().usd()},
                     {"hourlyBillAfter", result.bill_after.total().usd()},
                     {"lowerBound", result.lower_bound.usd()},
                     {"evictions", result.evictions},
                     {"pendingPods", result.pending.size()}};
  json["bill"] = bills_json(result.bill_before, result.bill_after);
  json["loop"] = text_or_null(result.loop.value_or(""));
  json["packer"] = text_or_null(result.packer.value_or(""));
  json["blockers"] = map_to_vector(result.blockers, [](const Blocker& each) {
    return Json{{"object", each.object},
                {"reason", to_string(each.reason)},
                {"nodes", each.nodes},
                {"hourlySaving", each.saving ? Json(each.saving->instances.usd()) : Json()},
                {"hourlyBillSaving", each.saving ? Json(each.saving->billed.usd()) : Json()}};
  });
  json["actions"] = map_to_vector(result.actions, action_json);
  json["kept"] = map_to_vector(result.kept, [](const KeptNode& each) {
    return Json{{"node", each.node.name},
                {"instanceType", each.node.instance_type},
                {"hourlyPrice", each.node.price.usd()},
                {"reason", to_string(each.reason)},
                {"object", text_or_null(each.object)},
                {"message", each.message},
                {"counterfactuals", counterfactuals_json(each.counterfactuals)},
                {"drifted", each.drifted},
                {"blockingReason", text_or_null(std::string(to_string(each.blocking)))}};
  });
  json["pending"] = map_to_vector(result.pending, pending_json);
  return finish(json, timing);
}

Words detail::words_of(const Consolidation& result) {
  return {savings_headline(result) + lost_pods_line(result.actions) +
          blocker_lines(result.blockers, result.price_source.currency)};
}

}  // namespace sim
