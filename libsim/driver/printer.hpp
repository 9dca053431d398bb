#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "sim/io/html.hpp"
#include "sim/io/packing.hpp"

#include "call.hpp"
#include "progress.hpp"

namespace driver {

/// Set by the first Ctrl-C after `catch_interrupt`. A second one ends the program.
const std::atomic<bool>& interrupted();
void catch_interrupt();
/// Returns `interrupted()` and clears it.
bool take_interrupt();

/// The value of `-o`. Throws unless the command writes it.
std::string output_format(const Call& call);

void print_warnings(const Call& call, const std::vector<std::string>& warnings);

/// Writes a result as `-o` and `--timing` ask.
class Printer {
 public:
  /// Reading is timed from the start of the call.
  explicit Printer(const Call& call) : call_(&call), format_(output_format(call)) {}

  /// Shows what the command is doing until the result is printed. Give the result to the options of its runs.
  sim::Activity* show_activity() {
    return &(activity_line_ = std::make_shared<ActivityLine>(*call_->err, call_->stopwatch))->activity();
  }
  /// From here on, Ctrl-C ends a search and not the program.
  void finish_reading();

  [[nodiscard]] bool writes_json() const { return format_ == "json"; }
  [[nodiscard]] bool writes_text() const { return format_ == "text"; }

  /// Writes the warnings to standard error, and the result to standard output. A flag with the name of a format, such
  /// as `--sarif FILE`, also writes that format to the file.
  template <class Result, class... Layout>
  void print(const Result& result, double solve_seconds, double analysis_seconds = 0, Layout... layout) const {
    if (take_interrupt()) {
      Result noted = result;
      noted.warnings.emplace_back("the search was interrupted, so this is the best that it had found");
      return print(noted, solve_seconds, analysis_seconds, layout...);
    }
    const std::optional<sim::Timing> timing = begin(result.warnings, solve_seconds, analysis_seconds);
    write([&](std::string_view format) -> std::string {
      if constexpr (requires { sim::to_html(result); }) {
        if (format == "html") return sim::to_html(result);
      }
      if constexpr (requires { sim::to_csv(result); }) {
        if (format == "csv") return sim::to_csv(result);
      }
      if constexpr (requires { sim::to_sarif(result); }) {
        if (format == "sarif") return sim::to_sarif(result);
        if (format == "markdown") return sim::to_markdown(result);
      }
      return format == "json" ? sim::to_json(result, timing) : sim::to_text(result, layout...);
    });
  }

 private:
  /// Writes what goes to standard error. Returns the timing, if it is asked for.
  [[nodiscard]] std::optional<sim::Timing> begin(const std::vector<std::string>& warnings, double solve_seconds,
                                                 double analysis_seconds) const;
  void write(const std::function<std::string(std::string_view format)>& in_format) const;

  const Call* call_;
  std::string format_;
  double read_seconds_ = 0;
  std::shared_ptr<ActivityLine> activity_line_;
};

}  // namespace driver
