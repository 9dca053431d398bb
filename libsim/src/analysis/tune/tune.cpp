#include "sim/analysis/tune.hpp"

#include "sim/analysis/seeds.hpp"
#include "sim/base/parallel.hpp"
#include "sim/base/stopwatch.hpp"

#include "analysis/tune/front.hpp"
#include "analysis/tune/screen.hpp"

namespace sim {
namespace detail::tuning {
namespace {

using Summary = std::vector<Replay::Figure>;

constexpr std::size_t usual_candidates = 128;
constexpr std::size_t fresh_seeds = 2;
/// A run is compared with the front at each sixth of its duration, from the second on.
constexpr std::int64_t stages = 6;

/// Ends a replay from within.
struct Abandoned {
  Candidate::Fate fate;
};

class SettingsSearch {
 public:
  SettingsSearch(const std::function<Scenario(const Settings&)>& scenario_with, const Catalog& catalog,
                 const Options& options, const TuneOptions& tune_options)
      : scenario_with_(scenario_with),
        catalog_(catalog),
        options_(options),
        tune_options_(tune_options),
        start_(scenario_with({})) {}

  Tuning run() && {
    intern_words_of_knobs(start_.snapshot.symbols);
    const Replay today = play_today();
    screen_ = std::make_unique<Screen>(start_.snapshot, *today.final_snapshot, catalog_, options_, tune_options_);
    const Today facts{start_.snapshot, today, screen_->standing(), tune_options_};
    knobs_ = find_knobs(facts);
    tried_.front().choice.resize(knobs_.size());
    warn_of_applied_pools();
    while (try_batch(facts)) {
      const std::vector<Point> fit = fit_points(tried_);
      const double share = fit.empty() ? 1 : std::exp((std::ranges::min(fit)[0] - point_of(today.summary)[0]) / 100);
      if (tune_options_.progress) tune_options_.progress(tried_.size() - 1, share);
    }
    choose_options();
    note_what_was_searched();
    count_fates();
    result_.timing.solve_seconds = stopwatch_.seconds();
    return std::move(result_);
  }

 private:
  using Fate = Candidate::Fate;

  Replay play_today() {
    Scenario scenario = start_;
    if (!scenario.duration) {
      // Runs of unequal length could not be compared.
      scenario.duration =
          std::chrono::ceil<std::chrono::minutes>(replay(scenario, catalog_, options_, {.timeline = false}).duration);
      scenario.snapshot.warnings.push_back(fmt::format(
          "the inputs give no duration, so each run lasts {0}m; to get the same figures, give `replay` --duration {0}m",
          std::chrono::duration_cast<std::chrono::minutes>(*scenario.duration).count()));
    }
    result_.duration = *scenario.duration;
    append(scenario.expectations, tune_options_.bounds);
    Candidate& own = tried_.emplace_back();
    const Stopwatch stopwatch;
    Replay today = replay(std::move(scenario), catalog_, options_,
                          {.timeline = false, .final_snapshot = true, .watch = [&](const Replay::Tally& tally) {
                             note_checkpoint(own, tally);
                           }});
    seconds_a_run_ = stopwatch.seconds() / static_cast<double>(threads_);
    bounds_ = tune_options_.bounds;
    for (const Replay::Check& each : today.checks) {
      if (each.met) bounds_.push_back(each.expected);
    }
    own.summary = result_.baseline.summary = today.summary;
    own.point = point_of(today.summary);
    result_.baseline_is_in_bounds = is_in_bounds(today.summary);
    own.fate = result_.baseline_is_in_bounds ? Fate::Fit : Fate::OutOfBounds;
    std::tie(result_.name, result_.price_source, result_.warnings, result_.not_checked, result_.simulated) =
        std::tie(today.name, today.price_source, today.warnings, today.not_checked, today.simulated);
    return today;
  }

  void warn_of_applied_pools() {
    Warnings warnings;
    for (const ScenarioEvent& event : start_.events) {
      const auto* apply = std::get_if<ScenarioEvent::Apply>(&event.action);
      if (apply == nullptr) continue;
      for (const NodePool& pool : apply->objects->pools)
        warnings.add("an event applies a NodePool, so an option's changes to that pool count only until then",
                     "NodePool " + pool.name.str());
    }
    warnings.append_to(result_.warnings);
  }

  [[nodiscard]] bool is_in_bounds(const Summary& summary) const {
    return std::ranges::all_of(bounds_, [&](const Expectation& each) {
      return each.allows(Replay::figure_in(summary, each.figure, each.key));
    });
  }

  [[nodiscard]] bool is_over(double seconds_ahead = 0) const {
    const packing::Budget& budget = options_.budget;
    return (budget.stop != nullptr && *budget.stop) ||
           (budget.seconds && stopwatch_.seconds() + seconds_ahead >= *budget.seconds);
  }

  /// Returns whether it has added one.
  bool note_checkpoint(Candidate& candidate, const Replay::Tally& tally) const {
    const auto passed =
        static_cast<std::size_t>(std::min(tally.at * stages / std::max(result_.duration, Duration(1)), stages - 1));
    if (passed <= candidate.checkpoints.size()) return false;
    candidate.checkpoints.resize(passed, point_of(tally));
    return true;
  }

  /// Ends a run that some fit one has clearly beaten so far, and estimates where it would have ended.
  void drop_if_behind(Candidate& candidate) const {
    const std::size_t stage = candidate.checkpoints.size() - 1;
    if (stage == 0) return;
    const double margin = 10 / static_cast<double>(stage + 1);
    const Point& own = candidate.checkpoints.back();
    for (const Candidate& other : tried_) {
      if (other.fate != Fate::Fit || !other.point || stage >= other.checkpoints.size()) continue;
      const Point& ahead = other.checkpoints[stage];
      if (ahead[0] > own[0] - margin || !covers(ahead, own, 0, 2) || !covers(ahead, own, 2)) continue;
      Point estimate = *other.point;
      for (std::size_t i = 0; i < own.size(); ++i) estimate.at(i) += own.at(i) - ahead.at(i);
      candidate.point = estimate;
      throw Abandoned{Fate::DroppedEarly};
    }
  }

  /// Leaves the summary empty if the run does not reach its end.
  void play_here(Candidate& candidate, std::optional<std::uint64_t> seed, bool may_drop) {
    if (is_over()) return;
    Scenario scenario = [&] {
      const std::scoped_lock lock(reading_);
      return scenario_with_(candidate.settings);
    }();
    scenario.duration = result_.duration;
    Options options = options_;
    options.seed = seed;
    options.budget.threads = 1;
    const auto watch = [&](const Replay::Tally& tally) {
      if (is_over()) throw Abandoned{Fate::CutShort};
      if (note_checkpoint(candidate, tally) && may_drop) drop_if_behind(candidate);
    };
    try {
      candidate.summary = replay(std::move(scenario), catalog_, options, {.timeline = false, .watch = watch}).summary;
    } catch (const Abandoned& end) {
      candidate.fate = end.fate;
    } catch (const InputError&) {
      candidate.fate = Fate::Unsafe;  // it launches and loses nodes without end, or outgrows a limit
    }
  }

  void play(const std::vector<std::pair<Candidate*, std::optional<std::uint64_t>>>& runs, bool may_drop) {
    if (!tune_options_.runner)
      return parallel_jobs(runs.size(), threads_,
                           [&](std::size_t i) { play_here(*runs[i].first, runs[i].second, may_drop); });
    if (runs.empty() || is_over()) return;
    const auto requests = map_to_vector(runs, [](const auto& each) {
      return TuningRun{each.first->settings, each.second};
    });
    try {
      const std::vector<Summary> summaries = tune_options_.runner(requests, result_.duration);
      for (std::size_t i = 0; i < summaries.size(); ++i) runs.at(i).first->summary = summaries[i];
    } catch (const InputError&) {
      if (!is_over()) throw;  // Ctrl-C reaches the runner too
    }
  }

  void judge(Candidate& candidate, const std::vector<Point>& fit) {
    if (candidate.summary.empty()) return;
    const Point point = candidate.point.emplace(point_of(candidate.summary));
    if (does_harm(candidate.summary, result_.baseline.summary)) {
      candidate.fate = Fate::Unsafe;
    } else if (!is_in_bounds(candidate.summary)) {
      candidate.fate = Fate::OutOfBounds;
    } else if (lead_over(point, fit) < -0.5) {
      candidate.fate = Fate::Beaten;
    } else {
      candidate.fate = screen_->is_as_resilient(*candidate.settings.edits) ? Fate::Fit : Fate::Unsafe;
    }
  }

  /// Without a time limit, the size of a batch does not depend on the threads, so that the result does not either.
  [[nodiscard]] std::size_t next_batch_size() const {
    const packing::Budget& budget = options_.budget;
    const auto allowed = static_cast<std::size_t>(budget.effort.value_or(usual_candidates)) + 1;
    if (is_over()) return 0;
    if (!budget.seconds) return std::min<std::size_t>(16, allowed - tried_.size());
    // The fresh seeds need time too, but something is tried in any case.
    const auto confirming = static_cast<double>((find_finalists(tried_).size() + 2) * fresh_seeds);
    const auto fits = [&](std::size_t runs) {
      return !is_over((static_cast<double>(runs) + 1.3 * confirming) * seconds_a_run_);
    };
    const std::size_t full = std::size_t{2} * std::max(threads_, 2U);
    const std::size_t size = fits(full) ? full : fits(threads_) || tried_.size() == 1 ? threads_ : 0;
    return budget.effort ? std::min(size, allowed - tried_.size()) : size;
  }

  bool try_batch(const Today& today) {
    std::vector<Candidate> batch = map_to_vector(propose(tried_, knobs_, next_batch_size()), [&](const Choice& choice) {
      return Candidate{choice, settings_of(choice, knobs_, today)};
    });
    parallel_jobs(batch.size(), threads_, [&](std::size_t i) {
      if (!screen_->is_harmless(*batch[i].settings.edits)) batch[i].fate = Fate::Unsafe;
    });
    std::vector<std::pair<Candidate*, std::optional<std::uint64_t>>> runs;
    for (Candidate& each : batch) {
      if (each.fate != Fate::Unsafe) runs.emplace_back(&each, options_.seed);
    }
    const Stopwatch stopwatch;
    play(runs, true);
    if (const auto whole = std::ranges::count_if(batch, [](const Candidate& each) { return !each.summary.empty(); });
        whole == std::ssize(batch) && whole > 0)
      seconds_a_run_ = 0.7 * seconds_a_run_ + 0.3 * stopwatch.seconds() / static_cast<double>(whole);
    const std::vector<Point> fit = fit_points(tried_);
    parallel_jobs(batch.size(), threads_, [&](std::size_t i) { judge(batch[i], fit); });
    append(tried_, batch);
    return !batch.empty();
  }

  /// A figure differs by more than chance if its ranges over the seeds do not overlap, and it differs by enough to
  /// matter.
  void compare_with_today(Tuning::Option& option) const {
    const Point own = point_of(option.summary);
    const Point today = point_of(result_.baseline.summary);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const auto is_it = [&](const Replay::Range& each) { return each.name == tuned_figures.at(i); };
      const Replay::Range* range = find_if(option.ranges, is_it);
      const Replay::Range* usual = find_if(result_.baseline.ranges, is_it);
      if (std::abs(own.at(i) - today.at(i)) < 1 || (range != nullptr && usual != nullptr && range->overlaps(*usual)))
        continue;
      (own.at(i) < today.at(i) ? option.better : option.worse).emplace_back(tuned_figures.at(i));
    }
  }

  /// Replays candidates with the fresh seeds, and notes each as an option. One that then does harm or breaks a bound
  /// loses its place on the front. Returns whether any did.
  bool confirm(const std::vector<Candidate*>& candidates) {
    std::vector<Candidate> again;
    again.reserve(candidates.size() * fresh_seeds);  // `runs` points into it
    std::vector<std::pair<Candidate*, std::optional<std::uint64_t>>> runs;
    for (const Candidate* each : candidates) {
      for (std::uint64_t i = 1; i <= fresh_seeds; ++i)
        runs.emplace_back(&again.emplace_back(Candidate{.settings = each->settings}), options_.seed.value_or(0) + i);
    }
    play(runs, false);
    for (std::size_t i = 0; i < candidates.size(); ++i)
      note_option(*candidates[i], std::span(again).subspan(i * fresh_seeds, fresh_seeds));
    return std::ranges::any_of(
        candidates, [&](const Candidate* each) { return each != &tried_.front() && each->fate != Fate::Fit; });
  }

  /// Today's settings must come first.
  void note_option(Candidate& candidate, std::span<const Candidate> fresh) {
    const bool is_today = &candidate == &tried_.front();
    std::vector<SeededReplays::Run> all{{.summary = candidate.summary}};
    for (std::size_t k = 0; k < fresh_seeds; ++k) {
      const Candidate& run = fresh[k];
      if (is_today) fresh_today_.at(k) = run.summary;
      const bool has_ended = !run.summary.empty() && !fresh_today_.at(k).empty();
      if (has_ended) all.push_back({.summary = run.summary});
      if (is_today) continue;
      if (has_ended && !is_in_bounds(run.summary)) candidate.fate = Fate::OutOfBounds;
      if (run.fate == Fate::Unsafe || (has_ended && does_harm(run.summary, fresh_today_.at(k))))
        candidate.fate = Fate::Unsafe;
    }
    Tuning::Option& option = is_today ? result_.baseline : confirmed_[&candidate];
    option = {candidate.settings, candidate.summary};
    if (all.size() > fresh_seeds) option.ranges = ranges_over(all);
    if (!is_today) compare_with_today(option);
  }

  /// Judges again the candidates that only a finalist which has since failed was ahead of.
  void revive() {
    const std::vector<Point> fit = fit_points(tried_);
    std::vector<Candidate*> revived;
    std::vector<std::pair<Candidate*, std::optional<std::uint64_t>>> unfinished;
    for (Candidate& each : tried_) {
      const bool was_behind = each.fate == Fate::Beaten || each.fate == Fate::DroppedEarly;
      if (!was_behind || !each.point || lead_over(*each.point, fit) < -0.5) continue;
      revived.push_back(&each);
      if (each.summary.empty()) unfinished.emplace_back(&each, options_.seed);
    }
    play(unfinished, false);
    parallel_jobs(revived.size(), threads_, [&](std::size_t i) { judge(*revived[i], fit); });
  }

  void choose_options() {
    for (std::vector<Candidate*> due{&tried_.front()};; due.clear()) {
      for (const Candidate* each : find_finalists(tried_)) {
        if (!confirmed_.contains(each)) due.push_back(&tried_[static_cast<std::size_t>(each - tried_.data())]);
      }
      if (!confirm(due)) break;
      if (!is_over()) revive();
    }
    for (const Candidate* each : find_finalists(tried_)) {
      const Tuning::Option& option = confirmed_.at(each);
      if (!option.better.empty() || !result_.baseline_is_in_bounds) {
        result_.options.push_back(option);
      } else {
        ++result_.counts.not_confirmed;
      }
    }
  }

  void note_what_was_searched() {
    const auto note = [](std::vector<std::string>& names, std::string_view name) {
      if (!contains(names, name)) names.emplace_back(name);
    };
    for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
      std::set<std::size_t> values;
      for (const Candidate& each : tried_) {
        if (each.fate != Fate::CutShort && each.choice[knob] != 0) values.insert(each.choice[knob]);
      }
      if (!values.empty()) note(result_.searched, knobs_[knob].name);
      if (values.size() < knobs_[knob].values.size()) note(result_.unfinished, knobs_[knob].name);
    }
  }

  void count_fates() {
    const auto count = [&](Fate fate) {
      return static_cast<std::size_t>(std::ranges::count(std::span(tried_).subspan(1), fate, &Candidate::fate));
    };
    result_.counts.tried = tried_.size() - 1 - count(Fate::CutShort);
    result_.counts.dropped_early = count(Fate::DroppedEarly);
    result_.counts.unsafe = count(Fate::Unsafe);
    result_.counts.out_of_bounds = count(Fate::OutOfBounds);
  }

  const std::function<Scenario(const Settings&)>& scenario_with_;
  const Catalog& catalog_;
  const Options& options_;
  const TuneOptions& tune_options_;
  Stopwatch stopwatch_;
  Scenario start_;
  unsigned threads_ =
      options_.budget.threads != 0 ? options_.budget.threads : std::max(std::thread::hardware_concurrency(), 1U);
  std::mutex reading_;
  std::unique_ptr<Screen> screen_;
  std::vector<Knob> knobs_;
  std::vector<Expectation> bounds_;
  std::vector<Candidate> tried_;  // today's settings first
  std::array<Summary, fresh_seeds> fresh_today_;
  std::map<const Candidate*, Tuning::Option> confirmed_;
  double seconds_a_run_ = 0;  // with all threads at work
  Tuning result_;
};

}  // namespace
}  // namespace detail::tuning

Tuning tune(const std::function<Scenario(const Settings&)>& scenario_with, const Catalog& catalog, const Options& given,
            const TuneOptions& tune_options) {
  Options options = given;
  options.keeps_scene = false;
  return detail::tuning::SettingsSearch(scenario_with, catalog, options, tune_options).run();
}

}  // namespace sim
