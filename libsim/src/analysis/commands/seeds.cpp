#include "sim/analysis/seeds.hpp"

#include <set>

#include "sim/base/parallel.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/base/text.hpp"

namespace sim {

std::vector<SeededReplays::Range> detail::ranges_over(const std::vector<SeededReplays::Run>& runs) {
  std::map<std::string, std::map<std::string, std::vector<double>>, std::less<>> seen;
  for (const SeededReplays::Run& run : runs) {
    for (const Replay::Figure& figure : run.summary) seen[figure.name][figure.key].push_back(figure.value);
  }
  std::vector<SeededReplays::Range> ranges;
  const std::string names = fmt::format("{} {}", replay_figures, replay_mappings);
  for (const std::string_view name : detail::split(names, " ")) {
    for (auto& [key, values] : seen[std::string(name)]) {
      values.resize(runs.size());
      std::ranges::sort(values);
      const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
      ranges.push_back({std::string(name), key, values.front(), median, values.back()});
    }
  }
  return ranges;
}

SeededReplays replay_seeds(const Scenario& scenario, const Catalog& catalog, std::size_t count, const Options& options,
                           const ReplayOptions& replay_options) {
  if (count == 0 || count > most_seeds)
    throw InputError(fmt::format("there are {} seeds to replay; ask for 1 to {}", count, most_seeds));
  const detail::Stopwatch whole;
  SeededReplays result{.runs = std::vector<SeededReplays::Run>(count)};
  std::vector<std::vector<std::string>> warnings(count);
  constexpr std::size_t most_series = 20;
  std::vector<std::vector<Replay::Sample>> series(std::min(count, most_series));
  const unsigned threads_of_a_run = count > 1 ? 1 : options.budget.threads;
  detail::parallel_runs(count, 1, options.budget.threads, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      Options seeded = options;
      seeded.seed = seeded.budget.seed = options.seed.value_or(1) + i;
      seeded.budget.threads = threads_of_a_run;
      ReplayOptions wanted{.timeline = i == 0 && replay_options.timeline,
                           .final_snapshot = i == 0 && replay_options.final_snapshot};
      // The caller's thread has as many runs as any other, so its progress stands for all.
      if (begin == 0 && replay_options.progress) {
        wanted.progress = [&](Duration at, Duration last) {
          replay_options.progress((last * static_cast<std::int64_t>(i) + at) / static_cast<std::int64_t>(end), last);
        };
      }
      Replay run = replay(scenario, catalog, seeded, wanted);
      result.runs[i] = {*seeded.seed, run.summary, run.checks};
      warnings[i] = run.warnings;
      if (i < series.size()) series[i] = run.series;
      if (i == 0) result.first = std::move(run);
    }
  });
  result.ranges = detail::ranges_over(result.runs);
  series.erase(series.begin());
  result.first.other_series = std::move(series);
  result.checks = result.first.checks;
  std::set<std::string> given;
  for (std::size_t run = 0; run < count; ++run) {
    for (std::size_t i = 0; i < result.checks.size(); ++i) {
      if (result.checks[i].met && !result.runs[run].checks[i].met) result.checks[i] = result.runs[run].checks[i];
    }
    for (const std::string& warning : warnings[run]) {
      if (given.insert(warning).second) result.warnings.push_back(warning);
    }
  }
  result.timing.solve_seconds = whole.seconds();
  return result;
}

Replay replay_with_range(const Scenario& scenario, const Catalog& catalog, const Options& options,
                         const ReplayOptions& replay_options) {
  constexpr std::uint64_t most_work = 4'000'000;  // of the other runs together, which is about a second
  constexpr std::uint64_t most_others = 9;
  constexpr std::uint64_t fewest_others = 2;
  Replay result = replay(scenario, catalog, options, replay_options);
  const std::uint64_t others = std::min(most_work / (result.work + 1), most_others);
  if (others < fewest_others) return result;
  Options seeded = options;
  seeded.seed = options.seed.value_or(0) + 1;
  SeededReplays more = replay_seeds(scenario, catalog, others, seeded, {.timeline = false});
  more.runs.push_back({.summary = result.summary});
  result.ranges = detail::ranges_over(more.runs);
  result.other_seeds = others;
  result.other_series = std::move(more.first.other_series);
  result.other_series.push_back(std::move(more.first.series));
  result.timing.analysis_seconds += more.timing.solve_seconds;
  return result;
}

}  // namespace sim
