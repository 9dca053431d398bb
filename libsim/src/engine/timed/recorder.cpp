#include "engine/timed/recorder.hpp"

#include <array>

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"

namespace sim::detail::timed {
namespace {

constexpr std::size_t most_samples = 1024;

double in_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

/// EC2 bills by the second.
double billed(HourlyPrice price, Duration from, Duration to) {
  using std::chrono::floor;
  using std::chrono::seconds;
  return price.usd() * in_seconds(floor<seconds>(to) - floor<seconds>(from)) / 3600;
}

Duration step_for(Duration length) {
  for (const int seconds : {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21'600}) {
    if (length / std::chrono::seconds(seconds) < static_cast<std::int64_t>(most_samples))
      return std::chrono::seconds(seconds);
  }
  return std::chrono::hours(24);
}

/// By nearest rank.
double percentile(const std::vector<Duration>& sorted, std::size_t percent) {
  return sorted.empty() ? 0 : in_seconds(sorted[(sorted.size() * percent + 99) / 100 - 1]);
}

}  // namespace

Recorder::Recorder(Replay& result, bool keeps_timeline, Duration expected)
    : result_(result), keeps_timeline_(keeps_timeline), known_texts_{{"", 0}}, step_(step_for(expected)) {}

Recorder::Text Recorder::text(std::string_view words) {
  if (!keeps_timeline_) return 0;
  const auto [entry, added] = known_texts_.try_emplace(std::string(words));
  return added ? entry->second = new_text(entry->first) : entry->second;
}

Recorder::Text Recorder::new_text(std::string words) {
  if (!keeps_timeline_) return 0;
  result_.texts.push_back(std::move(words));
  return static_cast<Text>(result_.texts.size() - 1);
}

void Recorder::note(Replay::Event event) {
  event.at = now_;
  if (keeps_timeline_) result_.timeline.push_back(event);
}

std::size_t Recorder::open_bill(Replay::Node node, const Resources& allocatable, const Charges& charges) {
  charges_.push_back(charges);
  meters_.push_back({node.price, now_, allocatable.cpu, allocatable.memory});
  ++nodes_;
  hourly_cost_ += node.price;
  allocatable_ += {.cpu = allocatable.cpu, .memory = allocatable.memory};
  result_.nodes.push_back(std::move(node));
  return meters_.size() - 1;
}

void Recorder::read_meter(std::size_t index) {
  Meter& meter = meters_[index];
  result_.nodes[index].cost += billed(meter.price, std::exchange(meter.since, now_), now_);
}

void Recorder::reprice(std::size_t index, HourlyPrice price) {
  read_meter(index);
  hourly_cost_.nano_usd += price.nano_usd - std::exchange(meters_[index].price, price).nano_usd;
}

void Recorder::waive(std::size_t index) {
  read_meter(index);
  sums_.cost = std::max(sums_.cost - std::exchange(result_.nodes[index].cost, 0), 0.0);
}

void Recorder::close_bill(std::size_t index, std::string_view reason) {
  reprice(index, {});
  --nodes_;
  allocatable_ -= {.cpu = meters_[index].cpu, .memory = meters_[index].memory};
  result_.nodes[index].removed = now_;
  result_.nodes[index].removed_for = reason;
}

void Recorder::mark(Happening kind, std::string_view detail) {
  constexpr std::size_t most_marks = 1000;
  std::vector<Replay::Mark>& marks = result_.marks;
  if (kind == Happening::FaultEnded) {
    if (auto* open = find_if(marks, [&](const Replay::Mark& each) { return !each.until && each.text == detail; }))
      open->until = now_;
  } else if (marks.size() < most_marks) {
    const char* verb = kind == Happening::Applied ? "apply " : kind == Happening::Deleted ? "delete " : "";
    Replay::Mark& added =
        marks.emplace_back(Replay::Mark{now_, verb + std::string(detail), kind == Happening::FaultBegan});
    if (added.is_fault && !detail.starts_with("interrupt")) added.until.reset();
  }
}

Replay::Sample::Levels Recorder::levels() const {
  const auto real = [](std::int64_t amount) { return static_cast<double>(amount); };
  return {real(nodes_),
          real(gauges.running_pods),
          real(gauges.pending_pods),
          hourly_cost_.usd(),
          real(gauges.requested.cpu) / 1000,
          real(allocatable_.cpu) / 1000,
          real(gauges.requested.memory),
          real(allocatable_.memory)};
}

void Recorder::take_sample(Duration time) {
  std::vector<Replay::Sample>& series = result_.series;
  interval_.add(levels(), time - std::max(now_, series.empty() ? now_ : series.back().at));
  series.push_back(std::exchange(interval_, {}).sample(time, sums_.cost + billed(hourly_cost_, now_, time)));
  if (series.size() <= most_samples) return;
  // The run is longer than was expected, so the samples are merged in pairs.
  for (std::size_t i = 2; i < series.size(); i += 2) {
    Interval both;
    for (const Replay::Sample& each : {series[i - 1], series[i]}) both.add(each.least, each.mean, each.most, step_);
    series[i / 2] = both.sample(series[i].at, series[i].cost);
  }
  series.resize(most_samples / 2 + 1);
  step_ *= 2;
}

bool Recorder::advance(Duration time) {
  if (time == now_) return false;
  peak_nodes_ = std::max(peak_nodes_, nodes_);
  peak_pending_ = std::max(peak_pending_, gauges.pending_pods);
  const bool samples = next_sample_ < time;
  for (; next_sample_ < time; next_sample_ += step_) take_sample(next_sample_);
  interval_.add(levels(), time - std::max(now_, result_.series.back().at));

  const auto over_time = [seconds = in_seconds(time - now_)](std::int64_t amount) {
    return static_cast<double>(amount) * seconds;
  };
  sums_.cost += billed(hourly_cost_, now_, time);
  sums_.new_volumes += billed(gauges.new_volumes, now_, time);
  sums_.pending += gauges.pending_pods * (time - now_);
  sums_.cpu_requested += over_time(gauges.requested.cpu);
  sums_.cpu_allocatable += over_time(allocatable_.cpu);
  sums_.memory_requested += over_time(gauges.requested.memory);
  sums_.memory_allocatable += over_time(allocatable_.memory);
  now_ = time;
  return samples;
}

void Recorder::summarise_nodes(std::map<std::string_view, double>& figures) {
  for (std::size_t i = 0; i < meters_.size(); ++i) {
    read_meter(i);
    const Replay::Node& node = result_.nodes[i];
    figures["cost"] += node.cost;
    figures["spotNodes"] += !node.removed && node.capacity_type == "spot" ? 1 : 0;
    figures["nodesLaunched"] += node.launched ? 1 : 0;
    figures["nodesRemoved"] += node.removed ? 1 : 0;
  }
  figures["cost"] = std::round(figures["cost"] * 1e9) / 1e9;
}

void Recorder::finish() {
  take_sample(now_);
  std::ranges::sort(waits_);
  const auto share = [](double part, double whole) { return whole > 0 ? std::round(part / whole * 1e6) / 1e6 : 0; };
  std::map<std::string_view, double> figures{
      {"hourlyCost", hourly_cost_.usd()},
      {"nodes", nodes_},
      {"peakNodes", std::max(peak_nodes_, nodes_)},
      {"launchFailures", counts.launch_failures},
      {"interruptions", counts.interruptions},
      {"loops", counts.loops},
      {"runningPods", gauges.running_pods},
      {"daemonSetPods", gauges.daemon_pods},
      {"pendingPods", gauges.pending_pods},
      {"peakPendingPods", std::max(peak_pending_, gauges.pending_pods)},
      {"pendingPodSeconds", in_seconds(sums_.pending)},
      {"podStarts", counts.pod_starts},
      {"evictions", counts.evictions},
      {"medianWaitSeconds", percentile(waits_, 50)},
      {"p95WaitSeconds", percentile(waits_, 95)},
      {"maxWaitSeconds", percentile(waits_, 100)},
      {"cpuRequested", static_cast<double>(gauges.requested.cpu) / 1000},
      {"cpuUtilization", share(sums_.cpu_requested, sums_.cpu_allocatable)},
      {"memoryUtilization", share(sums_.memory_requested, sums_.memory_allocatable)}};
  summarise_nodes(figures);
  for (const std::string_view name : split(replay_figures, " "))
    result_.summary.push_back({std::string(name), "", figures[name]});

  std::map<std::string_view, std::map<std::string_view, double>> mappings;
  for (const Replay::Node& node : result_.nodes) {
    if (node.launched) ++mappings["launchedByType"][node.instance_type];
    if (node.removed) ++mappings["removedByReason"][node.removed_for];
  }
  for (const Replay::Wait& wait : result_.waits) ++mappings["waitsByReason"][to_string(wait.cause.reason)];
  for (const std::string_view name : split(replay_mappings, " ")) {
    for (const auto& [key, count] : mappings[name])
      result_.summary.push_back({std::string(name), std::string(key), count});
  }
  result_.duration = now_;
}

}  // namespace sim::detail::timed
