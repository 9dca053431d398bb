#include "io/write/answers.hpp"
#include "io/write/envelope.hpp"
#include "io/write/phrases.hpp"
#include "io/write/words.hpp"

namespace sim {
namespace {

using namespace detail;

Json offering_json(const Offering& offering) {
  return {{"instanceType", offering.instance_type},
          {"zone", offering.zone},
          {"capacityType", offering.capacity_type},
          {"hourlyPrice", offering.price.usd()}};
}

Json funnel_json(const Funnel& funnel) {
  return map_to_vector(funnel.steps, [&](const Funnel::Step& step) {
    return Json{{"rule", step.rule},
                {"left", step.left},
                {"of", funnel.of},
                {"cheaper", step.cheaper ? offering_json(*step.cheaper) : Json()}};
  });
}

Json fix_json(const Fix& fix) {
  return {{"description", fix.description},
          {"podsPlaced", fix.pods_placed},
          {"pendingPodsAfter", fix.pending_pods_after},
          {"addedHourlyCost", fix.added_cost.usd()},
          {"needsSnapshot", fix.needs_snapshot},
          {"editsImmutableField", fix.edits_immutable_field},
          {"notes", fix.notes},
          {"patches", patches_json(patches_of(fix))}};
}

Json cause_json(const SharedCause& cause) {
  const Counts by_workload = count_by(cause.pods, &PodRef::workload);
  return {{"reason", to_string(cause.reason)},
          {"evidence", to_string(cause.evidence)},
          {"message", cause.message},
          {"rules", map_to_vector(cause.rules, rule_json)},
          {"onRunningNodes", map_to_vector(cause.on_running_nodes, rule_json)},
          {"counterfactuals", counterfactuals_json(cause.counterfactuals)},
          {"sizing", sizing_json(cause.sizing)},
          {"funnel", funnel_json(cause.funnel)},
          {"supposition", text_or_null(cause.supposition)},
          {"confirm", cause.confirm},
          {"assumes", cause.assumes},
          {"observations", cause.observations},
          {"ruledOut", cause.ruled_out},
          {"misleading", cause.misleading},
          {"otherPools", cause.other_pools},
          {"bottleneck", text_or_null(cause.bottleneck.value_or(""))},
          {"hint", text_or_null(cause.hint.value_or(""))},
          {"workloads", map_to_vector(by_workload, [](const auto& each) { return each.first; })},
          {"podsByWorkload", by_workload},
          {"pods", map_to_vector(cause.pods, &PodRef::name)},
          {"fixes", map_to_vector(cause.fixes, fix_json)},
          {"fixesSkipped", cause.fixes_skipped}};
}

Json pod_json(const PodStory& story) {
  return {{"pod", story.pod},
          {"node", text_or_null(story.node)},
          {"message", story.message},
          {"funnel", funnel_json(story.funnel)},
          {"ranking", map_to_vector(story.ranking, [](const PodStory::Score& each) {
             return Json{{"node", each.node}, {"score", each.total}, {"resourceScore", each.resources}};
           })}};
}

Json node_story_json(const NodeStory& story) {
  Json json{{"node", story.node}, {"pool", text_or_null(story.pool)}, {"isNew", story.is_new}};
  json.update(offering_json(story.offering));
  json.update({{"whyThisType", story.why_this_type},
               {"whySoLarge", story.why_so_large},
               {"requested", quantities(story.requested)},
               {"allocatable", quantities(story.allocatable)},
               {"funnel", funnel_json(story.funnel)},
               {"sizing", sizing_json(story.sizing)},
               {"nextBest", map_to_vector(story.next_best, offering_json)}});
  return json;
}

Json workload_json(const WorkloadStory& story) {
  return {
      {"workload", story.workload},
      {"message", story.message},
      {"nodes", map_to_vector(story.places, [](const WorkloadStory::Place& each) {
         Json json{{"node", each.node}, {"pool", text_or_null(each.pool)}, {"isNew", each.is_new}, {"pods", each.pods}};
         json.update(offering_json(each.offering));
         return json;
       })}};
}

/// A risk is among the warnings too, for a reader that knows only those.
template <class Result>
Json envelope_with_risks(const char* kind, const Result& result) {
  std::vector<std::string> warnings = result.warnings;
  append(warnings, map_to_vector(result.risks, &Risk::message));
  Json json = envelope(kind, warnings, result.price_source, result.not_checked, result.simulated);
  json["risks"] = map_to_vector(result.risks, [](const Risk& each) {
    return Json{{"kind", to_string(each.kind)}, {"objects", each.objects}, {"message", each.message}};
  });
  return json;
}

/// Causes are told in full while they fit in so many lines, and the rest in one line each.
constexpr std::size_t screenful = 50;

std::string line(std::size_t indent, std::string_view text) {
  return fmt::format("{:{}}{}\n", "", indent, printable(text));
}

std::string sentence(std::size_t indent, const std::string& text) { return line(indent, capitalised(text) + "."); }

std::string offering_text(const Offering& each, Currency currency) {
  return fmt::format("{} {} in {}, {}/h", each.capacity_type, each.instance_type, each.zone,
                     currency.hourly(each.price));
}

std::string funnel_text(const Funnel& funnel, Currency currency) {
  if (funnel.steps.size() < 2) return "";
  const bool priced =
      std::ranges::any_of(funnel.steps, [](const Funnel::Step& step) { return step.cheaper.has_value(); });
  Table table({funnel.of == "offerings" ? ">OFFERINGS"
               : funnel.of == "nodes"   ? ">NODES"
                                        : ">GROUPS",
               "LEFT AFTER", priced ? "CHEAPEST WITHOUT THIS RULE" : ""});
  for (const Funnel::Step& step : funnel.steps)
    table.add({std::to_string(step.left), step.rule, step.cheaper ? offering_text(*step.cheaper, currency) : ""});
  return "\n" + table.render("  ");
}

std::string fixes_text(const SharedCause& cause, std::size_t most, Currency currency) {
  constexpr std::size_t most_commands = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(cause.fixes.size(), most); ++i) {
    const Fix& fix = cause.fixes[i];
    text += line(2, fmt::format("Fix {}. {}.", i + 1, outcome_of(fix, currency)));
    for (const std::string& note : fix.notes) text += sentence(4, note);
    const std::vector<Patch> patches = patches_of(fix);
    for (std::size_t k = 0; k < std::min(patches.size(), most_commands); ++k) text += line(4, patches[k].command);
    text += cut_notice(patches.size(), most_commands, "    ");
  }
  if (cause.fixes.size() > most) text += line(2, fmt::format("-o json has {} more.", cause.fixes.size() - most));
  if (cause.fixes_skipped) text += line(2, "Not every fix was tried; `--fixes always` does.");
  return text.empty() ? text : "\n" + text;
}

std::string cause_text(const SharedCause& cause, std::size_t most_fixes, Currency currency) {
  std::string text = "\n" + line(0, heading_of(cause));
  if (cause.rules.empty()) text += line(2, cause.message);
  if (!cause.supposition.empty()) text += line(2, capitalised(cause.supposition) + ". If so:");
  for (const TracedRule& rule : cause.rules) text += line(2, "- " + rule_text(rule));
  if (!cause.on_running_nodes.empty()) text += line(2, "No running node takes them, as:");
  for (const TracedRule& rule : cause.on_running_nodes) text += line(2, "- " + rule_text(rule));
  text += counterfactuals_text(cause.counterfactuals, "the pods also get a node", 2, currency);
  for (const auto* remarks : {&cause.observations, &cause.ruled_out, &cause.misleading}) {
    for (const std::string& remark : *remarks) text += sentence(2, remark);
  }
  if (!cause.other_pools.empty())
    text += line(2, fmt::format("Other pools and groups do not help: {}{}.", cause.other_pools.front(),
                                cause.other_pools.size() > 1 ? "; -o json has the rest" : ""));
  for (const auto& remark : {cause.bottleneck, cause.hint}) {
    if (remark) text += sentence(2, *remark);
  }
  if (!cause.confirm.empty()) text += line(2, "To confirm:");
  for (const std::string& command : cause.confirm) text += line(4, command);
  return text + sizing_text(cause.sizing) + funnel_text(cause.funnel, currency) +
         fixes_text(cause, most_fixes, currency);
}

std::string causes_text(const std::vector<SharedCause>& causes, Currency currency) {
  constexpr std::size_t most_brief = 8;
  std::string text;
  std::size_t told = 0;
  for (; told < causes.size(); ++told) {
    const std::string next = cause_text(causes[told], causes.size() == 1 ? 3 : 2, currency);
    if (told > 0 && static_cast<std::size_t>(std::ranges::count(text + next, '\n')) > screenful) break;
    text += next;
  }
  if (told == causes.size()) return text;
  text += "\nMore causes; `--pod NAME` shows one in full\n";
  for (std::size_t i = told; i < std::min(causes.size(), told + most_brief); ++i)
    text += line(2, heading_of(causes[i]) + ", such as " + causes[i].pods.front().name);
  return text + cut_notice(causes.size(), told + most_brief);
}

std::string risks_text(const std::vector<Risk>& risks) {
  constexpr std::size_t most = 8;
  std::string text = risks.empty() ? "" : "\nRisks\n";
  for (std::size_t i = 0; i < std::min(risks.size(), most); ++i) text += line(2, risks[i].message + ".");
  return text + cut_notice(risks.size(), most);
}

std::string opening_of(const PodStory& story) { return line(0, fmt::format("Pod {}. {}", story.pod, story.message)); }
std::string opening_of(const WorkloadStory& story) {
  return line(0, fmt::format("{}. {}", story.workload, story.message));
}
std::string opening_of(const NodeStory& story, Currency currency) {
  return line(0, fmt::format("{} {}{}: {}.", story.is_new ? "New node" : "Node", story.node,
                             story.pool.empty() ? "" : " of " + story.pool, offering_text(story.offering, currency)));
}

std::string pod_text(const PodStory& story, Currency currency) {
  Table table({"NODE", ">SCORE", ">FOR ROOM, BALANCE AND IMAGES", ">FOR SPREAD AND PREFERENCES"});
  for (const auto& [node, total, resources] : story.ranking)
    table.add({node, std::to_string(total), std::to_string(resources), std::to_string(total - resources)});
  return opening_of(story) + funnel_text(story.funnel, currency) +
         (story.ranking.size() > 1 ? "\n" + table.render("  ") : "");
}

std::string node_text(const NodeStory& story, Currency currency) {
  std::string text = opening_of(story, currency);
  text += line(2, story.why_this_type) + line(2, story.why_so_large) + sizing_text(story.sizing) +
          funnel_text(story.funnel, currency);
  if (!story.next_best.empty()) text += "\n  Next best\n";
  for (const Offering& each : story.next_best) text += line(4, offering_text(each, currency));
  return text;
}

std::string workload_text(const WorkloadStory& story) {
  Table table({"NODE", ">PODS", "POOL", "TYPE", "ZONE", "CAPACITY", ""});
  for (const WorkloadStory::Place& each : std::span(story.places).first(std::min(story.places.size(), most_rows)))
    table.add({each.node, std::to_string(each.pods), each.pool, each.offering.instance_type, each.offering.zone,
               each.offering.capacity_type, each.is_new ? "new" : ""});
  return opening_of(story) + (story.places.empty() ? "" : "\n" + table.render("  ") + cut_notice(story.places.size()));
}

std::string signed_hourly(HourlyPrice price, Currency currency) {
  return (price.nano_usd > 0 ? "+" : "") + currency.hourly(price);
}

std::string fault_text(const FaultOutcome& fault, Currency currency) {
  constexpr std::size_t most = 3;
  if (fault.causes.empty() && fault.lost_pods.empty()) return "";
  std::string text = "\n" + line(0, fault.fault);
  for (std::size_t i = 0; i < std::min(fault.causes.size(), most); ++i) {
    const SharedCause& cause = fault.causes[i];
    text += line(2, heading_of(cause)) +
            line(4, fmt::format("{}.", fmt::join(map_to_vector(cause.rules, &TracedRule::statement), "; ")));
    if (cause.fixes.empty()) continue;
    text += line(4, fmt::format("Fix. {}.", outcome_of(cause.fixes.front(), currency)));
    for (const std::string& note : cause.fixes.front().notes) text += sentence(6, note);
    if (const auto patches = patches_of(cause.fixes.front()); patches.size() == 1)
      text += line(6, patches.front().command);
  }
  text += cut_notice(fault.causes.size(), most);
  if (!fault.lost_pods.empty())
    text += line(2, "Lost for good, as no controller owns them: " + list_some(fault.lost_pods));
  return text;
}

}  // namespace

std::string to_json(const Explanation& result, const std::optional<Timing>& timing) {
  Json json = envelope_with_risks("Explanation", result);
  json["summary"] = {
      {"pendingPods", result.pending_pods}, {"causes", result.causes.size()}, {"risks", result.risks.size()}};
  json["causes"] = map_to_vector(result.causes, cause_json);
  json["pod"] = result.pod ? pod_json(*result.pod) : Json();
  json["node"] = result.node ? node_story_json(*result.node) : Json();
  json["workload"] = result.workload ? workload_json(*result.workload) : Json();
  json["answers"] = answers_json(result.answers);
  return finish(json, timing);
}

std::string to_json(const Rehearsal& result, const std::optional<Timing>& timing) {
  Json json = envelope_with_risks("Rehearsal", result);
  std::size_t worst = 0;
  for (const FaultOutcome& each : result.faults) worst = std::max(worst, each.pending_pods);
  json["summary"] = {{"faults", result.faults.size()},
                     {"harmfulFaults", std::ranges::count_if(result.faults, &FaultOutcome::pending_pods)},
                     {"pendingPods", worst},
                     {"alreadyPending", result.already_pending},
                     {"risks", result.risks.size()}};
  json["faults"] = map_to_vector(result.faults, [](const FaultOutcome& each) {
    return Json{{"fault", each.fault},
                {"lostNodes", each.lost_nodes},
                {"displacedPods", each.displaced_pods},
                {"pendingPods", each.pending_pods},
                {"lostPods", each.lost_pods},
                {"newNodes", each.new_nodes},
                {"addedHourlyCost", each.added_cost.usd()},
                {"extraHourlyCost", each.extra_cost.usd()},
                {"causes", map_to_vector(each.causes, cause_json)}};
  });
  return finish(json, timing);
}

std::string to_text(const Explanation& result) {
  const Currency currency = result.price_source.currency;
  std::string text;
  if (result.workload) text = workload_text(*result.workload);
  if (result.pod) text += pod_text(*result.pod, currency);
  if (!result.pod && !result.node && !result.workload) text = words_of(result).headline;
  text += causes_text(result.causes, currency);
  if (result.node) text += (text.empty() ? "" : "\n") + node_text(*result.node, currency);
  return opening_text(result.simulated, result.not_checked) + text + answers_text(result.answers, currency) +
         risks_text(result.risks);
}

Words detail::words_of(const Rehearsal& result) {
  const Currency currency = result.price_source.currency;
  const auto harmful = std::ranges::count_if(result.faults, &FaultOutcome::pending_pods);
  const std::string faults = counted(result.faults.size(), "fault");
  std::string text =
      result.already_pending == 0
          ? ""
          : fmt::format("{} Pending before any fault; `provsim explain` says why.\n",
                        counted(result.already_pending, "pod") + (result.already_pending == 1 ? " is" : " are"));
  if (harmful > 0) {
    text += fmt::format("Pods stay Pending after {} of {}.\n", harmful, faults);
  } else {
    text += fmt::format(fmt::runtime(result.already_pending > 0 ? "No further pod stays Pending in the {} tried.\n"
                                                                : "None of {} leaves a pod Pending.\n"),
                        faults);
  }
  Table table({"FAULT", ">NODES LOST", ">PODS DISPLACED", ">NEW NODES", ">EXTRA AN HOUR", ">PENDING"});
  for (const FaultOutcome& each : result.faults) {
    table.add({each.fault, std::to_string(each.lost_nodes), std::to_string(each.displaced_pods),
               std::to_string(each.new_nodes), signed_hourly(each.extra_cost, currency),
               std::to_string(each.pending_pods)});
  }
  return {text, table};
}

std::string to_text(const Rehearsal& result) {
  std::string text = opening_text(result.simulated, result.not_checked) + words_of(result).text();
  for (const FaultOutcome& each : result.faults) text += fault_text(each, result.price_source.currency);
  return text + risks_text(result.risks);
}

std::string detail::outcome_of(const Fix& fix, Currency currency) {
  return fmt::format("{}. That places {} and leaves {} Pending, {}", fix.description, counted(fix.pods_placed, "pod"),
                     fix.pending_pods_after == 0 ? "none" : std::to_string(fix.pending_pods_after),
                     fix.added_cost == HourlyPrice{} ? "with no new node"
                                                     : "with new nodes for " + currency.hourly(fix.added_cost) + "/h");
}

std::string detail::heading_of(const SharedCause& cause) {
  return fmt::format("{}{} ({}), {}: {}", cause.evidence == Evidence::Inferred ? "Likely " : "",
                     to_string(cause.reason), to_string(cause.evidence), counted(cause.pods.size(), "pod"),
                     list_counts(count_by(cause.pods, &PodRef::workload), 3));
}

Words detail::words_of(const Explanation& result) {
  if (result.workload) return {opening_of(*result.workload)};
  if (result.pod) return {opening_of(*result.pod)};
  if (result.node) return {opening_of(*result.node, result.price_source.currency)};
  if (result.causes.empty()) return {"No pod stays Pending.\n"};
  const auto inferred =
      static_cast<std::size_t>(std::ranges::count(result.causes, Evidence::Inferred, &SharedCause::evidence));
  const std::size_t all = result.causes.size();
  return {fmt::format("{} Pending, with {}{}.\n", counted(result.pending_pods, "pod"),
                      counted(all, inferred == all ? "likely cause" : "cause"),
                      inferred > 0 && inferred < all ? fmt::format(", {} of them only likely", inferred) : "")};
}

}  // namespace sim
