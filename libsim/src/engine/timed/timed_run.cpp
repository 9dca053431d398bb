#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

constexpr Duration settle_period = std::chrono::hours(1);

Duration last_event_of(const Scenario& scenario) {
  Duration last{};
  for (const ScenarioEvent& event : scenario.events) last = std::max(last, event.at + event.lasts.value_or(Duration{}));
  for (const MetricSeries& metric : scenario.metrics) last = std::max(last, metric.series.points.back().at);
  for (const PodTrace& trace : scenario.traces) {
    for (const PodTrace::Row& row : trace.rows) last = std::max(last, row.deleted.value_or(row.created));
  }
  return std::min(last, longest_replay);
}

}  // namespace

Component::Component(TimedRun& run)
    : run_(run),
      world_(run.engine.world),
      cluster_(world_.cluster()),
      snapshot_(world_.snapshot()),
      delays_(run.scenario.delays),
      events_(run.events),
      recorder_(run.recorder) {}

Duration Component::jitter(Duration most) {
  return Duration(world_.tie_breaker().pick(static_cast<std::size_t>(most.count())));
}

std::vector<PodId> Component::still_pending(std::span<const Handle<PodId>> pods) const {
  std::vector<PodId> ids;
  for (const Handle<PodId> each : pods) {
    if (world_.find(each) && world_[each.id].waits()) ids.push_back(each.id);
  }
  return ids;
}

TimedRun::TimedRun(Scenario& played, Catalog prices, const Options& options, bool keeps_timeline, Replay& result,
                   Diagnose diagnosis)
    : scenario(played),
      diagnose(std::move(diagnosis)),
      catalog(std::move(prices)),
      future(played),
      engine(future.add_to(std::move(played.snapshot)), catalog, options,
             {.most_nodes = max_nodes_in_replay,
              .replicas = workloads::Replicas::Leave,
              .future_templates = [this](Snapshot& populated,
                                         Warnings& warnings) { return future.admit_templates(populated, warnings); }}),
      sampler(options.seed.value_or(0)),
      recorder(result, keeps_timeline, played.duration.value_or(last_event_of(played) + settle_period)),
      result_(result),
      last_event_(last_event_of(played)),
      end_(played.duration.value_or(last_event_ + settle_period)) {}

void TimedRun::begin() {
  const Cluster& cluster = engine.world.cluster();
  future.note_shapes(cluster.shapes());
  engine.karpenter.watch_cluster();
  engine.world.bind_new_claims();
  cloud.begin();
  nodes.adopt();
  controllers.begin();
  pods.adopt();
  controllers.take_stock();
  budgets.begin();
  cron_jobs.begin();
  scalers.begin();
  groups.begin();
  disruption.begin();
  for (const NodeId node : cluster.nodes()) controllers.sync_daemon_pods(node);
  group_updates.begin();
  enqueue_scenario(*this);
}

/// Runs all that reacts at once, until nothing is left to do at this moment.
void TimedRun::settle() {
  for (bool busy = true; busy;) {
    while (events.run(EventQueue::Lane::Change)) {
    }
    busy = controllers.reconcile() || drains.progress() || queue.serve();
  }
  provisioning.notice();
  disruption.notice();
  groups.notice();
}

void TimedRun::run(const std::function<void(Duration, Duration)>& progress) {
  std::uint64_t volume_changes = 0;
  const auto move_to = [&](Duration time) {
    const Cluster& cluster = engine.world.cluster();
    if (std::exchange(volume_changes, cluster.storage().volume_changes()) != cluster.storage().volume_changes())
      recorder.gauges.new_volumes = price_of_new_volumes(cluster, catalog);
    if (recorder.advance(time)) progress(time, end_);
    events.advance(time);
    engine.world.set_time(start + time);
  };
  begin();
  while (true) {
    do {
      settle();
    } while (events.run(EventQueue::Lane::Turn));
    if (events.next() > end_) break;
    move_to(events.next());
  }
  move_to(end_);
  result_.start = start;
  result_.pending = pods.finish();
  result_.pending_daemon_pods = pods.pending_daemon_pods();
  scalers.finish();
  for (const NodeId node : drains.under_way()) drains.report_if_blocked(node);
  recorder.finish();
  result_.work = engine.world.cluster().version() * (engine.world.cluster().nodes().count + 10);
}

void TimedRun::note_activity(Duration time) {
  if (recorder.counts.loops < endless_loops) extend(time, std::chrono::hours(24));
}

void TimedRun::extend(Duration time, Duration longest) {
  if (!scenario.duration) end_ = std::max(end_, std::min(time + settle_period, last_event_ + longest));
}

}  // namespace sim::detail::timed
