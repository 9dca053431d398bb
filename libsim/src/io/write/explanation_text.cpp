#include "io/write/phrases.hpp"
#include "io/write/table.hpp"

namespace sim {
namespace {

using namespace detail;

/// Causes are told in full while they fit in so many lines, and the rest in one line each.
constexpr std::size_t screenful = 50;

std::string line(std::size_t indent, std::string_view text) {
  return fmt::format("{:{}}{}\n", "", indent, printable(text));
}

std::string sentence(std::size_t indent, const std::string& text) { return line(indent, capitalised(text) + "."); }

std::string workloads_of(const SharedCause& cause) {
  Counts counts;
  for (const PodRef& pod : cause.pods) ++counts[pod.workload];
  return list_counts(counts, 3);
}

std::string offering_text(const Offering& each) {
  return fmt::format("{} {} in {}, {}/h", each.capacity_type, each.instance_type, each.zone, hourly(each.price));
}

std::string funnel_text(const Funnel& funnel) {
  if (funnel.steps.size() < 2) return "";
  const bool priced =
      std::ranges::any_of(funnel.steps, [](const Funnel::Step& step) { return step.cheaper.has_value(); });
  Table table({funnel.of == "offerings" ? ">OFFERINGS"
               : funnel.of == "nodes"   ? ">NODES"
                                        : ">GROUPS",
               "LEFT AFTER", priced ? "CHEAPEST WITHOUT THIS RULE" : ""});
  for (const Funnel::Step& step : funnel.steps)
    table.add({std::to_string(step.left), step.rule, step.cheaper ? offering_text(*step.cheaper) : ""});
  return "\n" + table.render("  ");
}

std::string outcome_of(const Fix& fix) {
  return fmt::format("{}: places {}, leaves {} Pending, {}", fix.description, fix.pods_placed,
                     fix.pending_pods_after == 0 ? "none" : std::to_string(fix.pending_pods_after),
                     fix.added_cost == HourlyPrice{} ? "no new node" : "new nodes " + hourly(fix.added_cost) + "/h");
}

std::string fixes_text(const SharedCause& cause, std::size_t most) {
  constexpr std::size_t most_commands = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(cause.fixes.size(), most); ++i) {
    const Fix& fix = cause.fixes[i];
    text += line(2, fmt::format("Fix {}. {}.", i + 1, outcome_of(fix)));
    for (const std::string& note : fix.notes) text += sentence(4, note);
    const std::vector<Patch> patches = patches_of(fix);
    for (std::size_t k = 0; k < std::min(patches.size(), most_commands); ++k) text += line(4, patches[k].command);
    if (patches.size() > most_commands)
      text += line(4, fmt::format("... and {} more; -o json lists all", patches.size() - most_commands));
  }
  if (cause.fixes.size() > most) text += line(2, fmt::format("-o json has {} more.", cause.fixes.size() - most));
  if (cause.fixes_skipped) text += line(2, "Not every fix was tried; `--fixes always` does.");
  return text.empty() ? text : "\n" + text;
}

std::string heading_of(const SharedCause& cause) {
  return fmt::format("{} ({}), {}: {}", to_string(cause.reason), to_string(cause.evidence),
                     counted(cause.pods.size(), "pod"), workloads_of(cause));
}

std::string cause_text(const SharedCause& cause, std::size_t most_fixes) {
  std::string text = "\n" + line(0, heading_of(cause));
  if (cause.rules.empty()) text += line(2, cause.message);
  if (cause.evidence == Evidence::Inferred && !cause.rules.empty())
    text += line(2, fmt::format("The likely cause is a shortage of {}, which a dump cannot show. With it:",
                                fmt::join(cause.assumes, " and ")));
  for (const TracedRule& rule : cause.rules)
    text += line(2, fmt::format("- {}{}", rule.statement, rule.field.empty() ? "" : "  [" + rule.field + "]"));
  for (const auto* remarks : {&cause.observations, &cause.ruled_out, &cause.misleading}) {
    for (const std::string& remark : *remarks) text += sentence(2, remark);
  }
  if (!cause.other_pools.empty())
    text += line(2, fmt::format("Elsewhere, {}{}.", cause.other_pools.front(),
                                cause.other_pools.size() > 1 ? "; -o json has the other pools" : ""));
  for (const auto& remark : {cause.bottleneck, cause.hint}) {
    if (remark) text += sentence(2, *remark);
  }
  return text + funnel_text(cause.funnel) + fixes_text(cause, most_fixes);
}

std::string causes_text(const std::vector<SharedCause>& causes) {
  constexpr std::size_t most_brief = 8;
  std::string text;
  std::size_t told = 0;
  for (; told < causes.size(); ++told) {
    const std::string next = cause_text(causes[told], causes.size() == 1 ? 3 : 2);
    if (told > 0 && static_cast<std::size_t>(std::ranges::count(text + next, '\n')) > screenful) break;
    text += next;
  }
  if (told == causes.size()) return text;
  text += "\nAlso; `--pod NAME` tells one in full\n";
  for (std::size_t i = told; i < std::min(causes.size(), told + most_brief); ++i)
    text += line(2, heading_of(causes[i]) + ", such as " + causes[i].pods.front().name);
  if (causes.size() > told + most_brief)
    text += line(2, fmt::format("... and {} more; -o json lists all", causes.size() - told - most_brief));
  return text;
}

std::string risks_text(const std::vector<Risk>& risks) {
  constexpr std::size_t most = 8;
  std::string text = risks.empty() ? "" : "\nTrouble to come\n";
  for (std::size_t i = 0; i < std::min(risks.size(), most); ++i) text += line(2, risks[i].message + ".");
  return risks.size() > most ? text + line(2, fmt::format("... and {} more; -o json lists all", risks.size() - most))
                             : text;
}

std::string pod_text(const PodStory& story) {
  Table table({"NODE", ">SCORE", ">FOR ROOM, BALANCE AND IMAGES", ">FOR SPREAD AND PREFERENCES"});
  for (const auto& [node, total, resources] : story.ranking)
    table.add({node, std::to_string(total), std::to_string(resources), std::to_string(total - resources)});
  return line(0, fmt::format("Pod {}. {}", story.pod, story.message)) + funnel_text(story.funnel) +
         (story.ranking.size() > 1 ? "\n" + table.render("  ") : "");
}

std::string node_text(const NodeStory& story) {
  std::string text = line(0, fmt::format("{} {}{}: {}.", story.is_new ? "New node" : "Node", story.node,
                                         story.pool.empty() ? "" : " of " + story.pool, offering_text(story.offering)));
  text += line(2, story.why_this_type) + line(2, story.why_so_large) + funnel_text(story.funnel);
  if (!story.next_best.empty()) text += "\n  Next best\n";
  for (const Offering& each : story.next_best) text += line(4, offering_text(each));
  return text;
}

std::string signed_hourly(HourlyPrice price) {
  return price.nano_usd < 0 ? "-" + hourly({-price.nano_usd}) : (price.nano_usd > 0 ? "+" : "") + hourly(price);
}

std::string fault_text(const FaultOutcome& fault) {
  constexpr std::size_t most = 3;
  if (fault.causes.empty() && fault.lost_pods.empty()) return "";
  std::string text = "\n" + line(0, fault.fault);
  for (std::size_t i = 0; i < std::min(fault.causes.size(), most); ++i) {
    const SharedCause& cause = fault.causes[i];
    text += line(2, heading_of(cause)) +
            line(4, fmt::format("{}.", fmt::join(map_to_vector(cause.rules, &TracedRule::statement), "; ")));
    if (cause.fixes.empty()) continue;
    text += line(4, fmt::format("Fix. {}.{}", outcome_of(cause.fixes.front()),
                                cause.fixes.front().needs_snapshot ? " It needs a snapshot of each volume." : ""));
    if (const auto patches = patches_of(cause.fixes.front()); patches.size() == 1)
      text += line(6, patches.front().command);
  }
  if (fault.causes.size() > most)
    text += line(2, fmt::format("... and {} more; -o json lists all", fault.causes.size() - most));
  if (!fault.lost_pods.empty())
    text += line(2, "Lost for good, as no controller owns them: " + list_some(fault.lost_pods));
  return text;
}

}  // namespace

std::string to_text(const Explanation& result) {
  std::string text;
  if (result.pod) text = pod_text(*result.pod);
  if (!result.pod && !result.node) {
    text = result.causes.empty() ? "No pod stays Pending.\n"
                                 : fmt::format("{} Pending, for {}.\n", counted(result.pending_pods, "pod"),
                                               counted(result.causes.size(), "cause"));
  }
  text += causes_text(result.causes);
  if (result.node) text += (text.empty() ? "" : "\n") + node_text(*result.node);
  return text + risks_text(result.risks);
}

std::string to_text(const Rehearsal& result) {
  const auto harmful =
      std::ranges::count_if(result.faults, [](const FaultOutcome& each) { return each.pending_pods > 0; });
  std::string text =
      harmful == 0
          ? fmt::format("None of {} leaves a pod Pending.\n", counted(result.faults.size(), "fault"))
          : fmt::format("Pods stay Pending after {} of {}.\n", harmful, counted(result.faults.size(), "fault"));
  if (result.already_pending > 0)
    text += fmt::format("Not counted: {} Pending without any fault; `provsim explain` says why.\n",
                        counted(result.already_pending, "pod"));
  Table table({"FAULT", ">NODES LOST", ">PODS DISPLACED", ">NEW NODES", ">EXTRA $/H", ">PENDING"});
  std::string details;
  for (const FaultOutcome& each : result.faults) {
    table.add({each.fault, std::to_string(each.lost_nodes), std::to_string(each.displaced_pods),
               std::to_string(each.new_nodes), signed_hourly(each.extra_cost), std::to_string(each.pending_pods)});
    details += fault_text(each);
  }
  return text + "\n" + table.render("  ") + details + risks_text(result.risks);
}

}  // namespace sim
