#pragma once

#include <mutex>

#include "analysis/tune/knobs.hpp"

namespace sim::detail::tuning {

/// The tests of safety that need no replay. They are made on the cluster as today's replay leaves it, with all the
/// autoscalers' nodes replaced. Threads may call it at once.
class Screen {
 public:
  Screen(const Snapshot& start, const Snapshot& end, const Catalog& catalog, Options options,
         const TuneOptions& tune_options);

  [[nodiscard]] const fixes::Standing& standing() const { return standing_; }
  /// The test that a fix must pass, and that pods get no kind of node that the user has not allowed.
  bool is_harmless(const Edits& edits);
  /// Whether the worst loss of a zone, of spot capacity and of a family leaves no more pods Pending than today.
  bool is_as_resilient(const Edits& edits);

 private:
  using Key = std::vector<std::tuple<Symbol, Selector, std::int32_t>>;
  using Exposure = std::array<std::size_t, 3>;

  template <class Test>
  bool remembered(std::map<Key, bool>& answers, const Edits& edits, Test test);
  [[nodiscard]] Exposure exposure_of(const Snapshot& snapshot) const;

  const Catalog& catalog_;
  Options options_;
  const TuneOptions& tune_options_;
  Snapshot rebuilt_;
  fixes::Standing standing_;
  Exposure exposure_;
  std::mutex mutex_;
  std::map<Key, bool> harmless_;
  std::map<Key, bool> resilient_;
};

/// Whether a replay's summary shows pods that are kept from running where today's does not, or a cluster that never
/// settles. Work that is not done costs nothing, so such settings would seem cheap.
bool does_harm(const std::vector<Replay::Figure>& summary, const std::vector<Replay::Figure>& today);

}  // namespace sim::detail::tuning
