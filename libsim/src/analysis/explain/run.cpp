#include "analysis/explain/run.hpp"

#include "analysis/caveats.hpp"
#include "engine/rounds.hpp"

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
  Rounds rounds(snapshot, catalog, options);
  rounds.run();
  const RunView& view = rounds.view();
  return std::ranges::any_of(view.log().placements, [&](PodId id) {
    const Pod& pod = *view.cluster()[id].pod;
    const Workload* top = view.cluster().shapes().owners().top_of(pod);
    return is_autoscaler(*pod.spec, top != nullptr ? top->name.text() : "");
  });
}

std::unique_ptr<Rounds> start(Snapshot& snapshot, const Catalog& catalog, const Options& options, const Signs& signs) {
  const bool recovers = signs.outage && signs.outage_may_end && autoscaler_comes_back(snapshot, catalog, options);
  LaunchFaults faults = signs.faults(snapshot, recovers);
  return std::make_unique<Rounds>(std::move(snapshot), catalog, options, std::move(faults));
}

}  // namespace

Run::Run(Snapshot snapshot, const Catalog& catalog, const Options& options, std::vector<OfferingPattern> assumed)
    : given_(options),
      assumed_(std::move(assumed)),
      options_(with_assumptions(options, assumed_)),
      signs_(snapshot),
      rounds_(start(snapshot, catalog, options_, signs_)),
      view_(rounds_->view()),
      causes_(view_),
      names_(view_),
      domains_(view_.cluster()) {
  rounds_->run();
}

Run::~Run() = default;

PoolSieves& Run::pools() { return pools_ ? *pools_ : pools_.emplace(view_); }

bool Run::is_pending(PodId pod) const {
  const PodPhase phase = view_.log().pods[pod].phase;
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
  Warnings warnings = view_.warnings();
  warn_of_mismatches(view_, options_, warnings);
  if (given_.packer) warnings.add("a packer is not used here, as the question is what the real controllers do");
  warnings.append_to(lines);
  warn_of_timed_objects(snapshot(), lines);
  return lines;
}

}  // namespace sim::detail
