#pragma once

#include "control/scaling/schedule.hpp"
#include "engine/replay/crews.hpp"

namespace sim::detail::timed {

/// The CronJob controller.
class CronJobs {
 public:
  explicit CronJobs(World& world) : world_(world) {}

  void begin();
  /// `mould` is null if the template stays.
  void apply(const CronJob& cron, const Mould* mould);
  /// With its Jobs. Returns false if there is none of that name.
  bool remove(Symbol ns, Symbol name);
  [[nodiscard]] std::vector<CronJob> all() const;

 private:
  struct Entry {
    const CronJob* cron = nullptr;  // null once it is deleted
    Workload* pattern = nullptr;
    const Mould* mould = nullptr;
    std::optional<scaling::Schedule> schedule;
    std::map<Symbol, Crew*> jobs;  // that have not finished
    std::optional<Time> missed;    // the latest run that had to wait for another
    std::uint32_t version = 0;
  };

  void await(Entry& entry);
  void fire(Entry& entry, Time scheduled);
  void finish(Entry& entry, Symbol job);

  World& world_;
  std::map<std::pair<Symbol, Symbol>, Entry> entries_;
};

}  // namespace sim::detail::timed
