#pragma once

#include <array>
#include <csignal>
#include <mutex>

namespace sim::detail {

/// Holds back SIGINT, SIGTERM and SIGHUP while it lives, and then delivers those that came. It guards the short time
/// in which a `.part` file exists, so that the file is renamed or removed before the process ends.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

 private:
  std::scoped_lock<std::recursive_mutex> lock_;  // handlers belong to the whole process, so threads take turns
  std::array<struct sigaction, 3> earlier_{};
};

}  // namespace sim::detail
