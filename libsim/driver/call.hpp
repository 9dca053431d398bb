#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include "sim/base/stopwatch.hpp"
#include "sim/driver/driver.hpp"
#include "sim/io/inputs.hpp"

namespace driver {

namespace po = boost::program_options;
using namespace sim::detail;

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
  Stopwatch stopwatch;
};

/// What follows a flag.
struct Operand {
  enum class Use : std::uint8_t { None, Once, Repeated, Required, Boolean };
  const char* name = "";
  Use use = Use::None;
};

constexpr Operand one(const char* name) { return {name, Operand::Use::Once}; }
constexpr Operand many(const char* name) { return {name, Operand::Use::Repeated}; }
constexpr Operand required(const char* name) { return {name, Operand::Use::Required}; }

struct Flag {
  const char* name;
  Operand operand;
  const char* help;
};

struct Command {
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  std::string_view examples;  ///< A line for each, without the program's name.
  std::initializer_list<Flag> flags;
  ExitStatus (*run)(Call&);
  std::string_view formats = "text json html";  ///< For `-o`.
  bool has_common_flags = true;
};

/// The values of a flag that may repeat.
inline std::vector<std::string> values_of(const po::variables_map& flags, const std::string& name) {
  return flags.count(name) != 0 ? flags[name].as<std::vector<std::string>>() : std::vector<std::string>{};
}

inline std::optional<std::string> value_of(const po::variables_map& flags, const std::string& name) {
  return flags.count(name) != 0 ? std::optional(flags[name].as<std::string>()) : std::nullopt;
}

}  // namespace driver
