#include "printer.hpp"

#include <csignal>

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"

#include "io/files.hpp"

namespace driver {
namespace {

std::atomic<bool> interrupt_came = false;

}  // namespace

const std::atomic<bool>& interrupted() { return interrupt_came; }

bool take_interrupt() { return interrupt_came.exchange(false); }

void catch_interrupt() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interrupt_came = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  interrupt_came = false;
  sigaction(SIGINT, &action, nullptr);
}

std::string output_format(const Call& call) {
  const auto known = split(call.command->formats, " ");
  std::string format = value_of(call.flags, "output").value_or(std::string(known.front()));
  if (!contains(known, format))
    refuse("-o is \"{}\"; {} writes {}", format, call.command->name, fmt::join(known, ", "));
  return format;
}

void print_warnings(const Call& call, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) *call.err << "warning: " << sim::printable(warning) << '\n';
}

void Printer::finish_reading() {
  if (activity_line_) activity_line_->finish_reading();
  read_seconds_ = call_->stopwatch.seconds();
  const bool searches = call_->flags.count("packer") != 0 || call_->flags.count("max-evictions") != 0 ||
                        call_->command->name == "pack" || call_->command->name == "tune";
  if (searches && call_->inputs == nullptr) catch_interrupt();
}

std::optional<sim::Timing> Printer::begin(const std::vector<std::string>& warnings, double solve_seconds,
                                          double analysis_seconds) const {
  if (activity_line_) activity_line_->stop();
  print_warnings(*call_, warnings);
  if (call_->flags.count("timing") == 0) return std::nullopt;
  if (format_ != "json")
    *call_->err << fmt::format("read {:.6g} s, solve {:.6g} s, analysis {:.6g} s\n", read_seconds_, solve_seconds,
                               analysis_seconds);
  return sim::Timing{read_seconds_, solve_seconds, analysis_seconds};
}

void Printer::write(const std::function<std::string(std::string_view)>& in_format) const {
  for (const std::string_view format : split(call_->command->formats, " ")) {
    if (const auto file = value_of(call_->flags, std::string(format))) write_file(*file, in_format(format));
  }
  *call_->out << in_format(format_);
}

}  // namespace driver
