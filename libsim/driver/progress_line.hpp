#pragma once

#include <iostream>
#include <string_view>

#include <unistd.h>

namespace driver {

/// One line on a terminal, which is wiped at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show(""); }

  void show(std::string_view text) const {
    if (on_terminal_) std::cerr << "\r\x1b[K" << text << std::flush;
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace driver
