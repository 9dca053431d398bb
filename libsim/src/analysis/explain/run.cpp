#include "analysis/explain/run.hpp"

#include "analysis/caveats.hpp"

namespace sim::detail {
namespace {

Options with_assumptions(Options options, const std::vector<OfferingPattern>& assumed) {
  options.packer.reset();
  append(options.unavailable, assumed);
  return options;
}

/// Whether kube-scheduler finds the autoscaler a node without its help.
bool autoscaler_comes_back(const Snapshot& snapshot, const Catalog& catalog, Options options) {
  options.autoscaler = Autoscaler::None;
  Engine engine(snapshot, catalog, options);
  engine.run();
  return std::ranges::any_of(engine.record().placements, [&](PodId id) {
    const Pod& pod = *engine.cluster()[id].pod;
    const Workload* top = engine.cluster().shapes().owners().top_of(pod);
    return is_autoscaler(*pod.spec, top != nullptr ? top->name.text() : "");
  });
}

Engine start(Snapshot& snapshot, const Catalog& catalog, const Options& options, const Signs& signs) {
  const bool recovers = signs.outage && signs.outage_may_end && autoscaler_comes_back(snapshot, catalog, options);
  LaunchFaults faults = signs.faults(snapshot, recovers);
  return {std::move(snapshot), catalog, options, std::move(faults)};
}

}  // namespace

Run::Run(Snapshot snapshot, const Catalog& catalog, const Options& options, std::vector<OfferingPattern> assumed)
    : given_(options),
      assumed_(std::move(assumed)),
      options_(with_assumptions(options, assumed_)),
      signs_(snapshot),
      engine_(start(snapshot, catalog, options_, signs_)),
      causes_(engine_),
      names_(engine_),
      domains_(engine_.cluster()) {
  engine_.run();
}

PoolSieves& Run::pools() { return pools_ ? *pools_ : pools_.emplace(engine_); }

bool Run::is_pending(PodId pod) const {
  const PodPhase phase = engine_.record().pods[pod].phase;
  return phase == PodPhase::Waiting || phase == PodPhase::Blocked;
}

std::vector<PodId> Run::pending() const {
  std::vector<PodId> pods;
  for (const PodId pod : IdRange<PodId>{snapshot().pods.size()}) {
    if (is_pending(pod)) pods.push_back(pod);
  }
  return pods;
}

std::vector<std::string> Run::warnings() const {
  std::vector<std::string> lines = snapshot().warnings;
  Warnings warnings = engine_.warnings();
  warn_of_mismatches(engine_, options_, warnings);
  if (given_.packer) warnings.add("a packer is not used here, as the question is what the real controllers do");
  warnings.append_to(lines);
  warn_of_timed_objects(snapshot(), lines);
  return lines;
}

}  // namespace sim::detail
