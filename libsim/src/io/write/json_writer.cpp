#include "sim/base/algorithm.hpp"
#include "sim/io/inputs.hpp"
#include "sim/io/write.hpp"

#include "io/write/envelope.hpp"

namespace sim {
namespace {

using namespace detail;

Json price_or_null(const std::optional<HourlyPrice>& price) { return price ? Json(price->usd()) : Json(); }

Json new_node_json(const NewNode& node) {
  std::map<std::string, std::size_t> workloads;
  for (const PodRef& pod : node.pods) ++workloads[pod.workload];
  return priced_node_json(node, {{"hourlyPriceRange", {node.price.usd(), node.highest_price.usd()}},
                                 {"priceIsEstimate", node.price_estimated},
                                 {"round", node.round},
                                 {"chosenLabels", node.chosen_labels},
                                 {"requested", quantities(node.requested)},
                                 {"allocatable", quantities(node.allocatable)},
                                 {"estimatedAllocatable", quantities(node.estimated_allocatable)},
                                 {"otherInstanceTypes", node.alternatives},
                                 {"workloads", workloads},
                                 {"pods", map_to_vector(node.pods, &PodRef::name)}});
}

Json advice_json(const Advice& advice, HourlyPrice before) {
  return {{"pool", advice.pool},
          {"requirements",
           map_to_vector(advice.requirements,
                         [](const Advice::Requirement& each) {
                           return Json{{"key", each.key}, {"operator", each.operation}, {"values", each.values}};
                         })},
          {"addedHourlyCost", advice.added_cost.usd()},
          {"hourlySaving", HourlyPrice{before.nano_usd - advice.added_cost.nano_usd}.usd()},
          {"driftedNodes", advice.drifted_nodes}};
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
          {"hourlySaving", action.saving.usd()},
          {"evictions", action.evictions},
          {"cause", text_or_null(action.cause)},
          {"afterSeconds", action.after ? Json(action.after->count() / 1000) : Json()},
          {"newNodes", map_to_vector(action.new_nodes, new_node_json)},
          {"moves", std::move(moves)},
          {"leftPending", std::move(stranded)}};
}

}  // namespace

std::string to_json(const Plan& plan, const std::optional<Timing>& timing) {
  Json json = envelope("Prediction", plan.warnings, plan.price_source);
  json["summary"] = {{"newNodes", plan.new_nodes.size()},
                     {"pendingPods", plan.pending.size()},
                     {"addedHourlyCost", plan.added_cost.usd()},
                     {"addedHourlyCostRange", {plan.added_cost.usd(), plan.highest_added_cost.usd()}},
                     {"lowerBound", plan.lower_bound.usd()},
                     {"rounds", plan.rounds}};
  json["packer"] = plan.packer ? Json(*plan.packer) : Json();
  json["advice"] = plan.advice ? advice_json(*plan.advice, plan.added_cost) : Json();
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
                {"preemptedBy", each.preempted_by.empty() ? Json() : Json(each.preempted_by)}};
  });
  return finish(json, timing);
}

std::string to_json(const Consolidation& result, const std::optional<Timing>& timing) {
  Json json = envelope("Consolidation", result.warnings, result.price_source);
  json["summary"] = {{"hourlyCostBefore", result.cost_before.usd()},
                     {"hourlyCostAfter", result.cost_after.usd()},
                     {"lowerBound", result.lower_bound.usd()},
                     {"evictions", result.evictions},
                     {"pendingPods", result.pending.size()}};
  json["loop"] = text_or_null(result.loop.value_or(""));
  json["packer"] = text_or_null(result.packer.value_or(""));
  json["blockers"] = map_to_vector(result.blockers, [](const Blocker& each) {
    return Json{{"object", each.object},
                {"reason", to_string(each.reason)},
                {"nodes", each.nodes},
                {"hourlySaving", price_or_null(each.saving)}};
  });
  json["actions"] = map_to_vector(result.actions, action_json);
  json["kept"] = map_to_vector(result.kept, [](const KeptNode& each) {
    return Json{{"node", each.node.name},
                {"instanceType", each.node.instance_type},
                {"hourlyPrice", each.node.price.usd()},
                {"reason", to_string(each.reason)},
                {"object", text_or_null(each.object)},
                {"message", each.message},
                {"drifted", each.drifted},
                {"blockingReason", text_or_null(std::string(to_string(each.blocking)))}};
  });
  json["pending"] = map_to_vector(result.pending, pending_json);
  return finish(json, timing);
}

std::string to_json(const CheckReport& report, const std::optional<Timing>& timing) {
  Json json = envelope("Check", report.warnings, report.price_source);
  json["violations"] = map_to_vector(report.violations, [](const Violation& each) {
    return Json{{"rule", each.rule}, {"pod", each.pod}, {"node", each.node}, {"message", each.message}};
  });
  return finish(json, timing);
}

std::string to_json(const TypeListing& listing, const std::optional<Timing>& timing) {
  Json json = envelope("Catalog", listing.warnings, listing.price_source);
  json["instanceTypes"] = map_to_vector(listing.types, [](const TypeListing::Entry& type) {
    return Json{{"name", type.name},
                {"capacity", quantities(type.capacity)},
                {"allocatable", quantities(type.allocatable)},
                {"labels", type.labels},
                {"zones", type.zones},
                {"onDemandHourlyPrice", price_or_null(type.on_demand_price)},
                {"spotHourlyPrice", price_or_null(type.spot_price)}};
  });
  return finish(json, timing);
}

std::string detail::file_list_json(const std::vector<std::string>& files, const std::vector<Invocation>& scenarios) {
  Json json{{"apiVersion", "provsim/v1"}, {"kind", "FileList"}, {"files", files}};
  json["scenarios"] = map_to_vector(scenarios, [](const Invocation& each) {
    return Json{{"name", each.name}, {"file", each.file}, {"command", each.command}};
  });
  return finish(json, std::nullopt);
}

}  // namespace sim
