#include "sim/analysis/review.hpp"

#include "sim/base/stopwatch.hpp"

#include "analysis/commands/parts.hpp"
#include "analysis/explain/parts.hpp"
#include "analysis/replay/rolls.hpp"
#include "analysis/review/blame.hpp"
#include "analysis/review/findings.hpp"
#include "analysis/review/stand_in.hpp"

namespace sim {
namespace {

using namespace detail;
using namespace detail::reviewing;

/// The figures and findings of one trial.
Review review_once(const Change& change, const Catalog& catalog, const Options& options, bool rehearses, Place& fleet) {
  const ReviewTrial trial = run_trial(change, catalog, options);
  const Replay& before = trial.before.replay;
  const Replay& after = trial.after.replay;
  Review result{.cost_before = HourlyPrice::of_usd(before.figure("hourlyCost")),
                .cost_after = HourlyPrice::of_usd(after.figure("hourlyCost")),
                .bill_before = trial.before.bill,
                .bill_after = trial.after.bill,
                .nodes_before = std::llround(before.figure("nodes")),
                .nodes_after = std::llround(after.figure("nodes")),
                .rolls = rolls_among(after.nodes, [&](const Replay::Node& each) { return trial.is_rolled(each); }),
                .series = after.series,
                .price_source = after.price_source,
                .warnings = after.warnings,
                .not_checked = after.not_checked,
                .simulated = after.simulated};
  if (rehearses) result.exposures = find_exposures(trial, catalog);
  result.drifted_nodes = sum_of(result.rolls, &Replay::Roll::nodes);
  // The roll also evicts the pods that consolidation would have moved in any case.
  result.evictions = std::max<std::int64_t>(sum_of(result.rolls, &Replay::Roll::evictions),
                                            std::llround(after.figure("evictions") - before.figure("evictions")));
  for (const Replay::Roll& roll : result.rolls) result.roll_time = std::max(result.roll_time, roll.ended);
  Judgement judgement = judge(change, trial, result.exposures);
  result.findings = std::move(judgement.findings);
  result.blocked_nodes = judgement.blocked_nodes;
  result.pending_pods = judgement.pending_pods;
  fleet = Blame(change, trial).for_all();
  return result;
}

/// A rise in cost is taken from the dearest run without the change to the cheapest with it, and any other figure at its
/// lowest, so that chance alone passes no limit.
std::vector<ReviewFinding> check_limits(const std::vector<Review>& runs, const ReviewPolicy& policy,
                                        const Place& place) {
  const auto least = [&](auto figure) { return std::ranges::min(map_to_vector(runs, figure)); };
  const HourlyPrice before =
      std::ranges::max(map_to_vector(runs, [](const Review& each) { return each.bill_before.total(); }));
  const HourlyPrice rise = least([](const Review& each) { return each.bill_after.total(); }) - before;
  const double percent = before.nano_usd > 0 ? 100 * rise.usd() / before.usd() : 0;
  const Currency currency = runs.front().price_source.currency;
  const std::string at_least = runs.size() > 1 ? "at least " : "";
  const std::string rises =
      fmt::format("The bill would rise by {}{} a month, or {:.0f}%", at_least, currency.monthly(rise), percent);

  std::vector<ReviewFinding> findings;
  const auto exceeds = [&](const char* limit, const std::string& what, const std::string& bound) {
    findings.push_back({ReviewRule::LimitExceeded, limit, fmt::format("{}, and {} is {}.", what, limit, bound), place});
  };
  if (const auto most = policy.max_cost_increase_percent; most && percent > *most)
    exceeds("maxCostIncrease", rises, fmt::format("{}%", *most));
  if (const auto most = policy.max_monthly_cost_increase; most && rise.usd_per_month() > *most)
    exceeds("maxMonthlyCostIncrease", rises, currency.amount(*most, 0));
  constexpr double notable_percent = 10;
  if (findings.empty() && percent > notable_percent)
    findings.push_back({ReviewRule::CostRise, "the cluster", rises + ".", place});
  if (const std::int64_t nodes = least(&Review::drifted_nodes); nodes > policy.max_drifted_nodes.value_or(nodes))
    exceeds("maxDriftedNodes", fmt::format("{} would be replaced", counted(nodes, "node")),
            std::to_string(policy.max_drifted_nodes.value_or(0)));
  if (const std::int64_t pods = least(&Review::evictions); pods > policy.max_evictions.value_or(pods))
    exceeds("maxEvictions", fmt::format("There would be {}{}", at_least, counted(pods, "eviction")),
            std::to_string(policy.max_evictions.value_or(0)));
  if (const Duration time = least(&Review::roll_time); time > policy.max_roll_time.value_or(time))
    exceeds("maxRollTime", fmt::format("The roll would take {}{}", at_least, describe(time)),
            describe(policy.max_roll_time.value_or(time)));
  return findings;
}

/// A finding that another seed does not give is left to chance.
void mark_chance(std::vector<ReviewFinding>& findings, const std::vector<Review>& runs, const ReviewPolicy& policy) {
  for (ReviewFinding& finding : findings) {
    const auto gives_it = [&](const Review& run) {
      return std::ranges::any_of(run.findings, [&](const ReviewFinding& each) {
        // Which workload is left out may be chance, where it is certain that some is.
        return each.rule == finding.rule && (each.object == finding.object || finding.rule == ReviewRule::PodsPending);
      });
    };
    const auto count = std::ranges::count_if(runs, gives_it);
    if (policy.severity_of(finding.rule) != Severity::Error || count == std::ssize(runs)) continue;
    finding.is_certain = false;
    finding.message += fmt::format(" This depends on chance: it happens in {} of {} runs.", count, runs.size());
  }
}

void apply_policy(std::vector<ReviewFinding>& findings, const ReviewPolicy& policy, const Options& options) {
  for (ReviewFinding& each : findings) {
    each.severity = std::max(policy.severity_of(each.rule), each.is_certain ? Severity::Error : Severity::Warning);
    const auto is_skipped = [&](const std::string& glob) { return glob_matches(glob, each.object); };
    if (each.rule == ReviewRule::NotChecked && std::ranges::any_of(options.skips, is_skipped))
      each.severity = Severity::Off;
  }
  std::erase_if(findings, [](const ReviewFinding& each) { return each.severity == Severity::Off; });
  std::ranges::stable_sort(findings, {}, [](const ReviewFinding& each) {
    return std::tie(each.severity, each.rule, each.place.file, each.place.line);
  });
}

}  // namespace

Review review(const Change& change, const Catalog& region, const Options& given, const ReviewPolicy& policy) {
  constexpr std::uint64_t confirming_seeds = 2;
  const Stopwatch stopwatch;
  std::vector<std::string> zone_warnings;
  const bool guesses_zones =
      !change.has_cluster || std::ranges::any_of(change.after.snapshot.node_classes, [](const NodeClass& each) {
        return each.subnets.empty() && each.likely_zones.empty();
      });
  const Catalog catalog = guesses_zones ? without_unlikely_zones(region, change.after.snapshot, zone_warnings) : region;
  Options options = with_type_cache(given, catalog);
  options.advise = Advise::Never;
  options.keeps_scene = false;
  const auto is_error = [&](ReviewRule rule) { return policy.severity_of(rule) == Severity::Error; };
  const auto any_error = [&](const std::vector<ReviewFinding>& findings) {
    return std::ranges::any_of(findings, is_error, &ReviewFinding::rule);
  };

  Place fleet;
  std::vector<Review> runs{review_once(change, catalog, options, true, fleet)};
  if (any_error(runs.front().findings) || any_error(check_limits(runs, policy, fleet))) {
    for (std::uint64_t i = 1; i <= confirming_seeds; ++i) {
      options.seed = given.seed.value_or(0) + i;
      runs.push_back(review_once(change, catalog, options,
                                 is_error(ReviewRule::ZoneLossWorse) || is_error(ReviewRule::SpotLossWorse), fleet));
    }
  }
  Review result = runs.front();
  mark_chance(result.findings, runs, policy);
  append(result.findings, check_limits(runs, policy, fleet));
  result.findings.insert(result.findings.begin(), change.findings.begin(), change.findings.end());
  apply_policy(result.findings, policy, given);
  append(result.warnings, zone_warnings);
  // A settled base keeps the warnings of its replay, and the trial gives some of them again.
  std::set<std::string> seen;
  std::erase_if(result.warnings, [&](const std::string& each) { return !seen.insert(each).second; });
  result.objects = change.objects;
  result.has_cluster = change.has_cluster;
  result.runs = runs.size();
  result.timing.solve_seconds = stopwatch.seconds();
  return result;
}

}  // namespace sim
