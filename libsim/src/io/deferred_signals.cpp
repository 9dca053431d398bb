#include "io/deferred_signals.hpp"

#include <atomic>

namespace sim::detail {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP};

std::recursive_mutex handlers_mutex;
std::atomic<unsigned> held_signals = 0;  // a bit for each signal number

}  // namespace

// Blocking the signals would not do: another thread would receive them.
DeferredSignals::DeferredSignals() : lock_(handlers_mutex) {
  struct sigaction action {};
  action.sa_handler = [](int number) { held_signals |= 1U << number; };
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < ending_signals.size(); ++i) sigaction(ending_signals[i], &action, &earlier_[i]);
}

DeferredSignals::~DeferredSignals() {
  for (std::size_t i = 0; i < ending_signals.size(); ++i) sigaction(ending_signals[i], &earlier_[i], nullptr);
  const unsigned held = held_signals.exchange(0);
  for (const int number : ending_signals) {
    if ((held & (1U << number)) != 0) std::raise(number);
  }
}

}  // namespace sim::detail
