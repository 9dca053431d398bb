#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include "sim/base/stopwatch.hpp"
#include "sim/driver/driver.hpp"
#include "sim/io/inputs.hpp"

namespace driver {

namespace po = boost::program_options;

enum ExitStatus : int { ran = 0, check_failed = 1, bad_input = 2, our_bug = 3 };

struct Command;

/// One run of a command. A Scenario among its inputs may add to its flags.
struct Call {
  const Command* command = nullptr;
  po::variables_map flags;
  const sim::Extensions* extensions = nullptr;
  std::ostream* out = nullptr;
  std::ostream* err = nullptr;
  const sim::Inputs* inputs = nullptr;  ///< Set if `provsim test` runs it, and has read them.
  std::vector<std::string> warnings;
  sim::detail::Stopwatch stopwatch;
};

struct Command {
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  std::string_view examples;  ///< A line for each, without the program's name.
  void (*add_flags)(po::options_description&);
  ExitStatus (*run)(Call&);
  std::string_view formats = "text json html";  ///< For `-o`.
  bool has_common_flags = true;
};

inline auto* one(const char* name) { return po::value<std::string>()->value_name(name); }
inline auto* many(const char* name) { return po::value<std::vector<std::string>>()->value_name(name); }

/// The values of a flag that may repeat.
inline std::vector<std::string> values_of(const po::variables_map& flags, const std::string& name) {
  return flags.count(name) != 0 ? flags[name].as<std::vector<std::string>>() : std::vector<std::string>{};
}

inline std::optional<std::string> value_of(const po::variables_map& flags, const std::string& name) {
  return flags.count(name) != 0 ? std::optional(flags[name].as<std::string>()) : std::nullopt;
}

}  // namespace driver
