#include "io/write/envelope.hpp"
#include "io/write/phrases.hpp"
#include "io/write/words.hpp"

namespace sim {
namespace {

using namespace detail;

Json ceilings_json(const Headroom::Limit& limit) {
  return map_to_vector(limit.ceilings, [](const Headroom::Ceiling& each) {
    return Json{{"multiple", each.multiple},
                {"reason", to_string(each.cause.reason)},
                {"object", each.object},
                {"message", each.cause.message},
                {"workloads", each.workloads}};
  });
}

std::string reach_text(const Headroom::Limit& limit) {
  if (limit.ceilings.empty())
    return fmt::format("{} times today's replicas run whole, and no more were tried", limit.multiple);
  const Headroom::Ceiling& first = limit.ceilings.front();
  const std::string stopper = fmt::format("{} ({})", printable(first.object), to_string(first.cause.reason));
  if (limit.multiple == 1) return fmt::format("no more than today's replicas run whole, because of {}", stopper);
  if (limit.multiple > 1)
    return fmt::format("{} times today's replicas run whole, and the first ceiling is {}", limit.multiple, stopper);
  const Headroom::Ceiling* next =
      find_if(limit.ceilings, [](const Headroom::Ceiling& each) { return each.multiple >= 1; });
  const std::string beyond =
      next != nullptr ? fmt::format("; past that, the next ceiling is at {}x", next->multiple) : "";

  return fmt::format("not even today's replicas run whole, because of {}{}", stopper, beyond);
}

std::string ceiling_list(const std::string& title, const Headroom::Limit& limit) {
  std::string text;
  for (const Headroom::Ceiling& each : std::span(limit.ceilings).first(std::min(limit.ceilings.size(), most_rows))) {
    text += printable(fmt::format("  {:>6}  {} ({})", fmt::format("{}x", each.multiple), each.object,
                                  to_string(each.cause.reason))) +
            "\n";
    text += printable(fmt::format("          For a pod of {}: {}", each.workloads.front(), each.cause.message)) + "\n";
  }
  if (text.empty()) return "";
  return fmt::format("\n{}\n{}{}{}", printable(title), text, cut_notice(limit.ceilings.size()),
                     limit.is_cut ? "  Further ceilings were not looked for.\n" : "");
}

}  // namespace

std::string to_json(const Headroom& result, const std::optional<Timing>& timing) {
  Json json = envelope("Headroom", result.warnings, result.price_source, result.not_checked, result.simulated);
  const auto worst = std::ranges::min_element(result.without_zones, {}, &Headroom::Limit::multiple);
  json["summary"] = {{"multiple", result.whole.multiple},
                     {"multipleWithoutAZone", worst != result.without_zones.end() ? Json(worst->multiple) : Json()},
                     {"triedUpTo", result.tried_up_to},
                     {"podsPendingInAnyCase", result.pods_pending_in_any_case}};
  json["ceilings"] = ceilings_json(result.whole);
  json["ceilingsAreCut"] = result.whole.is_cut;
  json["lostPods"] = result.whole.lost_pods;
  json["zones"] = map_to_vector(result.without_zones, [](const Headroom::Limit& each) {
    return Json{{"lostZone", each.lost_zone},
                {"multiple", each.multiple},
                {"ceilings", ceilings_json(each)},
                {"ceilingsAreCut", each.is_cut}};
  });
  json["uncheckedCeilings"] = result.unchecked_ceilings;
  return finish(json, timing);
}

Words detail::words_of(const Headroom& result) {
  std::string text = capitalised(reach_text(result.whole)) + ".\n";
  if (const std::vector<std::string>& lost = result.whole.lost_pods; !lost.empty())
    text += printable(fmt::format("That preempts {} that no controller creates again: {}.", counted(lost.size(), "pod"),
                                  list_some(lost))) +
            "\n";
  const auto worst = std::ranges::min_element(result.without_zones, {}, &Headroom::Limit::multiple);
  if (worst != result.without_zones.end()) {
    const auto is_as_bad = [&](const Headroom::Limit& each) { return reach_text(each) == reach_text(*worst); };
    const std::string zone = result.without_zones.size() == 1 ? printable(worst->lost_zone)
                             : std::ranges::all_of(result.without_zones, is_as_bad)
                                 ? "any one zone"
                                 : printable(worst->lost_zone) + ", the worst zone to lose";
    text += fmt::format("Without {}, {}.\n", zone, reach_text(*worst));
  }
  if (result.pods_pending_in_any_case > 0)
    text += fmt::format("That leaves aside {} of other workloads, Pending in any case.\n",
                        counted(result.pods_pending_in_any_case, "pod"));
  return {text + unchecked_ceilings_text(result.unchecked_ceilings)};
}

std::string to_text(const Headroom& result) {
  std::string text = opening_text(result.simulated, result.not_checked) + words_of(result).text();
  text += ceiling_list("Ceilings, each with those above it lifted", result.whole);
  for (const Headroom::Limit& each : result.without_zones) text += ceiling_list("Without " + each.lost_zone, each);
  return text;
}

}  // namespace sim
