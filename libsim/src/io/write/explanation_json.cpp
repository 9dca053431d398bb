#include "sim/base/algorithm.hpp"
#include "sim/io/write.hpp"

#include "io/write/envelope.hpp"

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
          {"patches", map_to_vector(patches_of(fix), [](const Patch& each) {
             return Json{{"kind", each.kind},
                         {"namespace", each.ns},
                         {"name", each.name},
                         {"mergePatch", parse_json(each.merge_patch)},
                         {"command", each.command}};
           })}};
}

Json cause_json(const SharedCause& cause) {
  std::map<std::string, std::size_t> by_workload;
  for (const PodRef& pod : cause.pods) ++by_workload[pod.workload];
  return {
      {"reason", to_string(cause.reason)},
      {"evidence", to_string(cause.evidence)},
      {"message", cause.message},
      {"rules",
       map_to_vector(
           cause.rules,
           [](const TracedRule& each) {
             return Json{{"statement", each.statement}, {"objects", each.objects}, {"field", text_or_null(each.field)}};
           })},
      {"funnel", funnel_json(cause.funnel)},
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
               {"nextBest", map_to_vector(story.next_best, offering_json)}});
  return json;
}

/// A risk is among the warnings too, for a reader that knows only those.
template <class Result>
Json envelope_with_risks(const char* kind, const Result& result) {
  std::vector<std::string> warnings = result.warnings;
  append(warnings, map_to_vector(result.risks, &Risk::message));
  Json json = envelope(kind, warnings, result.price_source);
  json["risks"] = map_to_vector(result.risks, [](const Risk& each) {
    return Json{{"kind", to_string(each.kind)}, {"objects", each.objects}, {"message", each.message}};
  });
  return json;
}

}  // namespace

std::string to_json(const Explanation& result, const std::optional<Timing>& timing) {
  Json json = envelope_with_risks("Explanation", result);
  json["summary"] = {
      {"pendingPods", result.pending_pods}, {"causes", result.causes.size()}, {"risks", result.risks.size()}};
  json["causes"] = map_to_vector(result.causes, cause_json);
  json["pod"] = result.pod ? pod_json(*result.pod) : Json();
  json["node"] = result.node ? node_story_json(*result.node) : Json();
  return finish(json, timing);
}

std::string to_json(const Rehearsal& result, const std::optional<Timing>& timing) {
  Json json = envelope_with_risks("Rehearsal", result);
  std::size_t worst = 0;
  for (const FaultOutcome& each : result.faults) worst = std::max(worst, each.pending_pods);
  json["summary"] = {
      {"faults", result.faults.size()},
      {"harmfulFaults",
       std::ranges::count_if(result.faults, [](const FaultOutcome& each) { return each.pending_pods > 0; })},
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

}  // namespace sim
