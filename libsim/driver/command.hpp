#pragma once

#include <chrono>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include "sim/io/read.hpp"
#include "sim/io/write.hpp"

namespace driver {

namespace po = boost::program_options;

enum ExitStatus : int { ran = 0, check_failed = 1, bad_input = 2, our_bug = 3 };

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// What the flags and inputs that every command takes come to.
struct Request {
  sim::Snapshot snapshot;
  sim::Catalog catalog;
  sim::Options options;
  bool json = false;
  bool timed = false;
  double read_seconds = 0;

  /// Writes the warnings to standard error, and the result to standard output.
  template <class Result>
  void print(const Result& result, double solve_seconds, double analysis_seconds = 0) const {
    for (const std::string& warning : result.warnings) std::cerr << "warning: " << sim::printable(warning) << '\n';
    const sim::Timing timing{read_seconds, solve_seconds, analysis_seconds};
    std::cout << (json ? sim::to_json(result, timed ? std::optional(timing) : std::nullopt) : sim::to_text(result));
    if (timed && !json)
      std::cerr << "read " << read_seconds << " s, solve " << solve_seconds << " s, analysis " << analysis_seconds
                << " s\n";
  }
};

po::options_description common_flags();
Request read_request(const po::variables_map& flags);

struct Command {
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  bool needs_inputs;
  void (*add_flags)(po::options_description&);
  ExitStatus (*run)(Request, const po::variables_map&);
};

extern const Command predict_command;
extern const Command check_command;
extern const Command catalog_command;

/// The values of a flag that may repeat.
inline std::vector<std::string> values_of(const po::variables_map& flags, const std::string& name) {
  return flags.count(name) != 0 ? flags[name].as<std::vector<std::string>>() : std::vector<std::string>{};
}

inline std::optional<std::string> value_of(const po::variables_map& flags, const std::string& name) {
  return flags.count(name) != 0 ? std::optional(flags[name].as<std::string>()) : std::nullopt;
}

}  // namespace driver
