#pragma once

#include "control/scaling/hpa.hpp"
#include "control/scaling/keda.hpp"
#include "control/scaling/schedule.hpp"
#include "engine/replay/crews.hpp"

namespace sim::detail::timed {

/// Gives HorizontalPodAutoscalers and ScaledObjects their turns, but none while those could change nothing.
class Scalers {
 public:
  explicit Scalers(World& world) : world_(world) {}

  void begin();
  void apply(const Scaler& scaler);
  /// Returns false if there is none of that name.
  bool remove(Symbol ns, Symbol name, bool is_keda);
  /// A workload's replicas or ready pods have changed.
  void wake(const Crew& crew);
  [[nodiscard]] std::vector<Scaler> all() const;

 private:
  struct Source {
    const ScalingMetric* metric = nullptr;
    const Series* series = nullptr;
    std::optional<std::pair<scaling::Schedule, scaling::Schedule>> window;
  };

  struct Entry {
    Entry(Scalers& owner, const Scaler& settings, Crew* target);

    const Scaler* scaler;  // null once it is deleted
    Crew* crew;
    std::vector<Source> sources;
    scaling::Hpa hpa;
    std::optional<scaling::Activator> activator;
    Duration created;
    Alarm turn;
    Alarm poll;
  };

  void find_sources(Entry& entry);
  /// Its value, and until when that holds.
  [[nodiscard]] std::pair<double, Duration> read(const Source& source) const;
  void run_hpa(Entry& entry);
  void run_keda(Entry& entry);
  void wake_at(Alarm& alarm, Duration time, Duration period, Duration origin) const;

  World& world_;
  std::deque<Entry> entries_;
  std::multimap<const Crew*, Entry*> by_crew_;
};

/// Whether a series is meant for a metric of a scaler.
bool feeds(const MetricSeries& series, const Scaler& scaler, const ScalingMetric& metric);

}  // namespace sim::detail::timed
