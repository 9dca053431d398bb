#pragma once

#include <iostream>
#include <string_view>

#include <unistd.h>

namespace driver {

/// One line on a terminal, which is wiped at the end.
class ProgressLine {
 public:
  explicit ProgressLine(const std::ostream& err) : on_terminal_(&err == &std::cerr && isatty(STDERR_FILENO) != 0) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show(""); }

  void show(std::string_view text) const {
    if (on_terminal_) std::cerr << "\r\x1b[K" << text << std::flush;
  }

 private:
  bool on_terminal_;
};

}  // namespace driver
