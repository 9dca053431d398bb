#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

namespace sim::detail {

/// Splits `[0, count)` into ranges of at least `grain` and calls `work(begin, end)` for each, on up to `threads`
/// threads (zero for all cores). If several calls throw, the exception of the earliest range is rethrown.
template <class Work>
void parallel_runs(std::size_t count, std::size_t grain, unsigned threads, const Work& work) {
  const std::size_t most = threads != 0 ? threads : std::thread::hardware_concurrency();
  const std::size_t runs = std::max<std::size_t>(std::min(most, count / grain), 1);
  std::vector<std::future<void>> others;
  for (std::size_t run = 1; run < runs; ++run) {
    others.push_back(std::async(std::launch::async, work, count * run / runs, count * (run + 1) / runs));
  }
  work(std::size_t{0}, count / runs);
  for (std::future<void>& other : others) other.get();
}

/// Calls `work(i)` for each `i` in `[0, count)`. Threads take one job at a time, so jobs may differ widely in length.
template <class Work>
void parallel_jobs(std::size_t count, unsigned threads, const Work& work) {
  std::atomic<std::size_t> next = 0;
  parallel_runs(count, 1, threads, [&](std::size_t, std::size_t) {
    for (std::size_t job = next++; job < count; job = next++) work(job);
  });
}

}  // namespace sim::detail
