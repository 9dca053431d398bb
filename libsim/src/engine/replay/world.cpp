#include "engine/replay/world.hpp"

namespace sim::detail::timed {
namespace {

constexpr Duration afterglow = std::chrono::hours(1);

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

World::World(Scenario& script, Catalog prices, const Options& options, bool keeps_timeline, Replay& result,
             Diagnose doctor)
    : scenario(script),
      delays(script.delays),
      diagnose(std::move(doctor)),
      catalog(std::move(prices)),
      foresight(script),
      engine(foresight.make_room(std::move(script.snapshot)), catalog, options, {},
             [this](Snapshot& populated, Warnings& log) { return foresight.cast_moulds(populated, log); }),
      chance(options.seed.value_or(0)),
      chronicle(result, keeps_timeline, script.duration.value_or(last_event_of(script) + afterglow)),
      result_(result),
      last_event_(last_event_of(script)),
      end_(script.duration.value_or(last_event_ + afterglow)) {}

void World::begin() {
  foresight.note_shapes(cluster.shapes());
  engine.bind_new_claims();
  cloud.begin();
  nodes.adopt();
  crews.begin();
  pods.adopt();
  budgets.begin();
  cron_jobs.begin();
  scalers.begin();
  groups.begin();
  for (const NodeId node : cluster.nodes()) crews.staff(node);
  stage_script(*this);
}

/// Whatever reacts at once, until nothing does.
void World::settle() {
  for (bool busy = true; busy;) {
    while (agenda.run(Agenda::Lane::Change)) {
    }
    busy = crews.reconcile() || drains.progress() || queue.serve();
  }
  provisioning.notice();
  disruption.notice();
  groups.notice();
}

void World::run(const std::function<void(Duration, Duration)>& progress) {
  const auto move_to = [&](Duration time) {
    if (chronicle.advance(time) && progress) progress(time, end_);
    agenda.advance(time);
    snapshot.now = start + time;
  };
  begin();
  while (true) {
    do {
      settle();
    } while (agenda.run(Agenda::Lane::Turn));
    if (agenda.next() > end_) break;
    move_to(agenda.next());
  }
  move_to(end_);
  result_.start = start;
  result_.pending = pods.finish();
  chronicle.finish();
}

void World::note_activity(Duration time) {
  constexpr std::int64_t most_loops = 20;  // after which it will never settle
  if (!scenario.duration && chronicle.counts.loops < most_loops)
    end_ = std::clamp(time + afterglow, end_, last_event_ + std::chrono::hours(24));
}

karpenter::Survey& World::survey() {
  if (engine.survey_) {
    engine.survey_->refresh(survey_is_stale_);
  } else {
    engine.survey_ = std::make_unique<karpenter::Survey>(cluster, knowledge, ec2, snapshot.symbols, std::nullopt);
  }
  survey_is_stale_ = false;
  return *engine.survey_;
}

void World::outdate_survey(bool anew) {
  survey_is_stale_ = true;
  ++outlook_;
  if (anew) engine.survey_.reset();
}

void World::consult_karpenter(std::span<const PodId> moving, std::span<const NodeId> absent,
                              const std::function<void(const karpenter::Provisioner&)>& use) {
  engine.decision_ = std::make_unique<karpenter::Provisioner>(survey(), dice, moving, karpenter::Premise{absent});
  use(*engine.decision_);
  engine.decision_.reset();
}

std::unique_ptr<autoscaler::Loop> World::consult_autoscaler(std::vector<PodId> pending) {
  return engine.consult_autoscaler(std::move(pending));
}

}  // namespace sim::detail::timed
