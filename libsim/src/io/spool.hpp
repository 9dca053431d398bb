#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace sim::detail {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

/// The result of `std::tmpfile`. It has no name, so nothing is left of it however the process ends.
using ScratchFile = std::unique_ptr<std::FILE, CloseFile>;

/// Collects a stream of unknown length in bounded memory, so that one that is too long can be refused. What passes
/// `most_in_memory` bytes waits in a temporary file, or in memory if no such file can be written.
class Spool {
 public:
  explicit Spool(std::size_t most_in_memory) : most_in_memory_(most_in_memory) {}

  void append(std::string_view bytes);
  [[nodiscard]] std::size_t size() const { return head_.size() + on_disk_ + tail_.size(); }
  [[nodiscard]] std::string take() &&;

 private:
  std::size_t most_in_memory_;
  std::string head_;
  ScratchFile file_;
  std::size_t on_disk_ = 0;
  std::string tail_;  // what came after a write to the file failed
};

}  // namespace sim::detail
