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

TimedRun::TimedRun(Scenario& script, Catalog prices, const Options& options, bool keeps_timeline, Replay& result,
                   Diagnose doctor)
    : scenario(script),
      delays(script.delays),
      diagnose(std::move(doctor)),
      catalog(std::move(prices)),
      future(script),
      engine(future.make_room(std::move(script.snapshot)), catalog, options, {},
             [this](Snapshot& populated, Warnings& log) { return future.admit_templates(populated, log); }),
      sampler(options.seed.value_or(0)),
      recorder(result, keeps_timeline, script.duration.value_or(last_event_of(script) + settle_period)),
      result_(result),
      last_event_(last_event_of(script)),
      end_(script.duration.value_or(last_event_ + settle_period)) {}

void TimedRun::begin() {
  future.note_shapes(cluster.shapes());
  engine.bind_new_claims();
  cloud.begin();
  nodes.adopt();
  controllers.begin();
  pods.adopt();
  budgets.begin();
  cron_jobs.begin();
  scalers.begin();
  groups.begin();
  for (const NodeId node : cluster.nodes()) controllers.sync_daemon_pods(node);
  stage_script(*this);
}

/// Whatever reacts at once, until nothing does.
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
  const auto move_to = [&](Duration time) {
    if (recorder.advance(time) && progress) progress(time, end_);
    events.advance(time);
    snapshot.now = start + time;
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
  recorder.finish();
}

void TimedRun::note_activity(Duration time) {
  constexpr std::int64_t most_loops = 20;  // after which it will never settle
  if (!scenario.duration && recorder.counts.loops < most_loops)
    end_ = std::clamp(time + settle_period, end_, last_event_ + std::chrono::hours(24));
}

karpenter::ClusterState& TimedRun::cluster_state() {
  if (engine.cluster_state_) {
    engine.cluster_state_->refresh(survey_is_stale_);
  } else {
    engine.cluster_state_ =
        std::make_unique<karpenter::ClusterState>(cluster, instance_types, ec2, snapshot.symbols, std::nullopt);
  }
  survey_is_stale_ = false;
  return *engine.cluster_state_;
}

void TimedRun::outdate_survey(bool anew) {
  survey_is_stale_ = true;
  ++offerings_version_;
  if (anew) engine.cluster_state_.reset();
}

void TimedRun::consult_karpenter(std::span<const PodId> moving, std::span<const NodeId> absent,
                                 const std::function<void(const karpenter::Provisioner&)>& use) {
  engine.decision_ = std::make_unique<karpenter::Provisioner>(cluster_state(), tie_breaker, moving,
                                                              karpenter::SimulatedRemoval{absent});
  use(*engine.decision_);
  engine.decision_.reset();
}

std::unique_ptr<autoscaler::Loop> TimedRun::consult_autoscaler(std::vector<PodId> pending) {
  return engine.consult_autoscaler(std::move(pending));
}

}  // namespace sim::detail::timed
