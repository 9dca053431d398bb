#pragma once

#include "control/pod_autoscaling/schedule.hpp"
#include "engine/timed/workload_controller.hpp"

namespace sim::detail::timed {

/// The CronJob controller.
class CronJobs : Component {
 public:
  using Component::Component;

  void begin();
  /// `pod_template` is null if the template stays.
  void apply(const CronJob& cron, const PodTemplate* pod_template);
  /// With its Jobs. Returns false if there is none of that name.
  bool remove(Symbol ns, Symbol name);
  [[nodiscard]] std::vector<CronJob> all() const;

 private:
  struct Entry {
    const CronJob* cron = nullptr;  // null once it is deleted
    Workload* pattern = nullptr;
    const PodTemplate* pod_template = nullptr;
    std::optional<scaling::Schedule> schedule;
    std::optional<Duration> period;         // in place of `schedule`, for `@every`
    std::optional<Time> fired;              // its latest run, or else its creation
    std::int64_t minute = 0;                // of its latest Job in the replay
    std::map<Symbol, WorkloadState*> jobs;  // that have not finished
    std::optional<Time> missed;             // the latest run that had to wait for another
    std::uint32_t version = 0;
  };

  void await(Entry& entry);
  void fire(Entry& entry, Time scheduled);
  void finish(Entry& entry, Symbol job);

  std::map<std::pair<Symbol, Symbol>, Entry> entries_;
};

}  // namespace sim::detail::timed
