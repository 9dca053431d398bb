#include "io/write/review.hpp"

#include "io/write/bill.hpp"
#include "io/write/phrases.hpp"
#include "io/write/words.hpp"

namespace sim {
namespace {

using namespace detail;

std::string verdict_sentence(const Review& review) {
  if (review.objects.empty() && review.findings.empty())
    return "The change passes: base and head have the same objects.";
  std::vector<std::string> counts;
  for (const Severity severity : {Severity::Error, Severity::Warning}) {
    if (review.count(severity) > 0) counts.push_back(counted(review.count(severity), to_word(severity)));
  }
  return fmt::format("The change {}{}{}.", review.passes() ? "passes" : "fails", counts.empty() ? "" : ", with ",
                     fmt::join(counts, " and "));
}

std::string disruption_sentence(const Review& review) {
  const std::int64_t replaced = review.drifted_nodes - sum_of(review.rolls, &Replay::Roll::left);
  std::string text = review.drifted_nodes == 0 ? "It replaces no node"
                     : replaced == review.drifted_nodes
                         ? fmt::format("It replaces {}", counted(replaced, "node"))
                         : fmt::format("It outdates {}, and replaces {}", counted(review.drifted_nodes, "node"),
                                       replaced == 0 ? "none" : std::to_string(replaced));
  if (replaced > 0) text += fmt::format(" in about {}", span_text(review.roll_time));
  return text + fmt::format(", with {} and {} left Pending.",
                            review.evictions == 0 ? "no eviction" : counted(review.evictions, "eviction"),
                            review.pending_pods == 0 ? "no pod" : counted(review.pending_pods, "pod"));
}

std::string exposure_sentence(const Review& review) {
  const auto is_worse = [&](ReviewRule rule) {
    return std::ranges::count(review.findings, rule, &ReviewFinding::rule) > 0;
  };
  const bool zone = is_worse(ReviewRule::ZoneLossWorse);
  const bool spot = is_worse(ReviewRule::SpotLossWorse);
  if (!zone && !spot) return "It makes neither the loss of a zone nor that of spot worse.";
  return fmt::format("It makes the loss of {} worse.", zone && spot ? "a zone and that of spot"
                                                       : zone       ? "a zone"
                                                                    : "spot");
}

std::string review_finding_list(const Review& review) {
  std::string text;
  for (const ReviewFinding& each : std::span(review.findings).first(std::min(review.findings.size(), most_rows))) {
    text += printable(fmt::format("{}: {}: {}", place_text(each.place), to_word(each.severity), to_string(each.rule))) +
            "\n  " + printable(each.message) + "\n";
  }
  return text.empty() ? "" : "\n" + text + cut_notice(review.findings.size(), most_rows, "");
}

std::string change_list(const Review& review) {
  std::string text = review.objects.empty() ? "" : "\nChanges\n";
  for (const ChangedObject& each : std::span(review.objects).first(std::min(review.objects.size(), most_rows))) {
    text += printable(fmt::format("  {} {}{}{}{}", to_word(each.how), each.title(), each.fields.empty() ? "" : ": ",
                                  fields_text(each), each.is_rejected ? " (not applied)" : "")) +
            "\n";
  }
  return text + cut_notice(review.objects.size());
}

}  // namespace

std::string_view detail::to_word(Severity severity) { return severity == Severity::Error ? "error" : "warning"; }

std::string_view detail::to_word(ChangedObject::How how) {
  return std::array{"added", "changed", "deleted"}.at(static_cast<std::size_t>(how));
}

std::string detail::place_text(const Place& place) { return fmt::format("{}:{}", place.file, place.line); }

std::string detail::fields_text(const ChangedObject& object) {
  return list_some(map_to_vector(object.fields, &ChangedObject::Field::path));
}

std::vector<std::string> detail::review_headlines(const Review& review) {
  std::vector<std::string> lines{verdict_sentence(review)};
  if (std::ranges::all_of(review.objects, &ChangedObject::is_rejected)) return lines;
  lines.push_back(disruption_sentence(review));
  const std::string bill = bill_change_text(review.bill_before, review.bill_after, review.price_source.currency);
  if (!bill.empty()) lines.emplace_back(trim(bill));
  if (review.pending_pods == 0 && review.blocked_nodes == 0) lines.push_back(exposure_sentence(review));
  if (!review.has_cluster)
    lines.emplace_back("The inputs have no running cluster, so this is for the one that the base would settle to.");
  return lines;
}

std::string to_text(const Review& review) {
  const std::string text = opening_text(review.simulated, review.not_checked) + words_of(review).text();
  return text + review_finding_list(review) + change_list(review) + roll_table(review.rolls) +
         fmt::format("\nPrices from the {}.\n", printable(review.price_source.text));
}

std::string to_json(const Review& review, const std::optional<Timing>& timing) {
  Json json = envelope("Review", review.warnings, review.price_source, review.not_checked, review.simulated);
  json["summary"] = {{"verdict", review.passes() ? "pass" : "fail"},
                     {"hourlyCostBefore", review.cost_before.usd()},
                     {"hourlyCostAfter", review.cost_after.usd()},
                     {"monthlyBillBefore", review.bill_before.total().usd_per_month()},
                     {"monthlyBillAfter", review.bill_after.total().usd_per_month()},
                     {"nodesBefore", review.nodes_before},
                     {"nodesAfter", review.nodes_after},
                     {"driftedNodes", review.drifted_nodes},
                     {"blockedNodes", review.blocked_nodes},
                     {"rollSeconds", seconds_json(review.roll_time)},
                     {"evictions", review.evictions},
                     {"pendingPods", review.pending_pods}};
  json["hasCluster"] = review.has_cluster;
  json["runs"] = review.runs;
  json["findings"] = map_to_vector(review.findings, [](const ReviewFinding& each) {
    return Json{{"severity", to_word(each.severity)},
                {"rule", to_string(each.rule)},
                {"message", each.message},
                {"file", each.place.file},
                {"line", each.place.line}};
  });
  json["changes"] = map_to_vector(review.objects, [](const ChangedObject& each) {
    return Json{{"change", to_word(each.how)},
                {"kind", each.kind},
                {"name", each.name},
                {"fields", map_to_vector(each.fields, &ChangedObject::Field::path)},
                {"applied", !each.is_rejected},
                {"file", each.place.file},
                {"line", each.place.line}};
  });
  json["rolls"] = map_to_vector(review.rolls, roll_json);
  json["faults"] = map_to_vector(review.exposures, [](const Review::Exposure& each) {
    return Json{{"fault", each.fault}, {"pendingPodsBefore", each.before}, {"pendingPodsAfter", each.after}};
  });
  json["bill"] = bills_json(review.bill_before, review.bill_after);
  return finish(json, timing);
}

Words detail::words_of(const Review& review) {
  return {fmt::format("{}\n", fmt::join(review_headlines(review), "\n"))};
}

}  // namespace sim
