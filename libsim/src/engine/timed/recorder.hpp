#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "sim/detail/cloud/billing.hpp"
#include "sim/model/replay.hpp"

#include "engine/timed/interval.hpp"

namespace sim::detail::timed {

/// Writes down what happens: the timeline, the bills, and the series.
class Recorder {
 public:
  using Text = std::uint32_t;

  /// The present state, which the others keep up to date. It is summed over time.
  struct Gauges {
    std::int64_t running_pods = 0;
    std::int64_t daemon_pods = 0;
    std::int64_t pending_pods = 0;
    Resources requested;
    HourlyPrice new_volumes;
  } gauges;

  struct Counts {
    std::int64_t pod_starts = 0;
    std::int64_t evictions = 0;
    std::int64_t launch_failures = 0;
    std::int64_t interruptions = 0;
    std::int64_t loops = 0;
  } counts;

  /// `expected` is how long the run will be, about.
  Recorder(Replay& result, bool keeps_timeline, Duration expected);

  /// The number of a text that may recur.
  Text text(std::string_view words);
  /// The number of a text that does not recur.
  Text new_text(std::string words);
  void note(Replay::Event event);
  void note(Happening kind, std::string_view detail, Text node = 0) {
    if (kind >= Happening::Applied && kind <= Happening::FaultEnded) mark(kind, detail);
    note({.kind = kind, .node = node, .detail = text(detail)});
  }

  /// For the time axis of a chart.
  void mark(Happening kind, std::string_view detail);

  void note_loop(std::string_view what, Text node = 0) {
    ++counts.loops;
    note(Happening::Loop, what, node);
  }

  /// Only the first finding of each kind about an object is kept.
  void note_finding(Replay::Finding finding) {
    if (found_.emplace(finding.kind, finding.object).second) result_.findings.push_back(std::move(finding));
  }

  /// Keeps only a workload's longest outage. `place` is where its earlier one is, and is set by the first.
  void note_outage(Replay::Outage outage, std::optional<std::size_t>& place) {
    if (!place) place = result_.outages.size();
    if (*place == result_.outages.size()) result_.outages.emplace_back();
    if (outage.lasted >= result_.outages[*place].lasted) result_.outages[*place] = std::move(outage);
  }

  /// How many nodes are being paid for.
  [[nodiscard]] std::int64_t nodes() const { return nodes_; }
  /// Returns its place among the result's nodes.
  std::size_t open_bill(Replay::Node node, const Resources& allocatable, const Charges& charges);
  Replay::Node& bill(std::size_t index) { return result_.nodes[index]; }
  void reprice(std::size_t index, HourlyPrice price);
  /// Takes back all that an instance has cost so far.
  void waive(std::size_t index);
  void close_bill(std::size_t index, std::string_view reason);

  /// For every pod that was created or was Pending.
  void note_wait(Duration lasted) { waits_.push_back(lasted); }
  /// For a wait that has a cause.
  void record_wait(Replay::Wait wait) { result_.waits.push_back(std::move(wait)); }

  /// Moves on to `time`, with the gauges as they are. Returns whether that completed a sample.
  bool advance(Duration time);
  /// Beside the result's nodes.
  [[nodiscard]] const std::vector<Charges>& charges() const { return charges_; }
  [[nodiscard]] double cost_of_new_volumes() const { return sums_.new_volumes; }
  [[nodiscard]] Replay::Tally tally() const {
    return {now_, sums_.cost, static_cast<double>(counts.evictions),
            std::chrono::duration<double>(sums_.pending).count()};
  }
  /// Writes the summary.
  void finish();

 private:
  struct Meter {
    HourlyPrice price;
    Duration since;
    std::int64_t cpu;
    std::int64_t memory;
  };

  void read_meter(std::size_t index);
  [[nodiscard]] Replay::Sample::Levels levels() const;
  void take_sample(Duration time);
  void summarise_nodes(std::map<std::string_view, double>& figures);

  Replay& result_;
  bool keeps_timeline_;
  std::unordered_map<std::string, Text> known_texts_;
  Duration now_{};
  Duration step_;
  Duration next_sample_{};

  std::vector<Meter> meters_;  // beside the result's nodes
  std::vector<Charges> charges_;
  std::int64_t nodes_ = 0;
  HourlyPrice hourly_cost_;
  Resources allocatable_;
  std::vector<Duration> waits_;
  std::set<std::pair<Replay::Finding::Kind, std::string>> found_;

  struct {
    double cost = 0;
    double new_volumes = 0;
    Duration pending{};  // whole milliseconds, so that it does not depend on where the clock has stopped
    double cpu_requested = 0;
    double cpu_allocatable = 0;
    double memory_requested = 0;
    double memory_allocatable = 0;
  } sums_;
  std::int64_t peak_nodes_ = 0;
  std::int64_t peak_pending_ = 0;
  Interval interval_;  // since the latest sample
};

}  // namespace sim::detail::timed
