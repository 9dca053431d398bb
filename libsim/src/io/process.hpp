#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sim::detail {

struct ShellResult {
  std::string output;
  std::optional<std::string> failure;  ///< Such as "it exits with status 3".
};

/// Runs a command through /bin/sh with this standard input. Its standard error is ours. Once `seconds` have passed it
/// is killed, with every process that it has started.
ShellResult run_shell(const std::string& command, std::string_view input, std::optional<double> seconds);

}  // namespace sim::detail
