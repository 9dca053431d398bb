// The parsers that provsim has of its own, for libFuzzer. The variable FUZZ_TARGET picks one; `make fuzz` runs each.
// Any input may end in an `InputError`. Any other exception is a finding, like whatever the sanitizers see.

#include <cstdlib>
#include <fstream>
#include <map>
#include <regex>

#include <nlohmann/json.hpp>

#include "sim/base/cron.hpp"
#include "sim/base/quantity.hpp"
#include "sim/io/arguments.hpp"
#include "sim/io/dump.hpp"
#include "sim/io/packing.hpp"
#include "sim/io/read.hpp"

#include "io/json_file.hpp"

namespace {

using namespace sim::detail;

void require(bool property) {
  if (!property) std::abort();
}

void quantity(const std::string& text) {
  if (const auto bytes = parse_quantity(text)) require(parse_quantity(format_bytes(*bytes)) == bytes);
  if (const auto millis = parse_quantity(text, 3)) require(parse_quantity(format_millis(*millis), 3) == millis);
}

void duration(const std::string& text) {
  parse_time(text);
  parse_duration(text);
  const sim::Duration length = sim::parse_replay_duration(text);
  require(length >= sim::Duration(0) && length <= sim::longest_replay);
}

void cron(const std::string& text) {
  const sim::Time now(std::chrono::days(20'000));
  if (const auto schedule = Cron::parse(text)) require(schedule->next(now).value_or(sim::Time::max()) > now);
}

/// And the other flags that have a syntax, picked by the first byte.
void selector(const std::string& text) {
  if (text.empty()) return;
  const std::string rest = text.substr(1);
  sim::Symbols symbols = sim::Snapshot().symbols;
  switch (text.front()) {
    case 's': sim::parse_scale(rest); break;
    case 'o': sim::parse_offering_pattern(rest); break;
    case 'd': sim::parse_discount(rest); break;
    default: sim::parse_type_selector(rest, symbols); break;
  }
}

void yaml(const std::string& text) {
  Warnings warnings;
  const std::string json = yaml_to_json(text, "input", warnings);
  for (const std::string_view line : split(json, "\n")) require(line.empty() || nlohmann::json::accept(line));
}

/// A Scenario names files. The fuzzer must not wander out of its folder, or wait for standard input.
bool leaves_the_folder(const std::string& text) {
  static const std::regex path(R"(\.\.|\\|(^|[^\w*])/)");
  return std::regex_search(text, path);
}

/// Whatever is read can be written, and read again.
void snapshot(const std::string& text) {
  if (text.find("Scenario") != std::string::npos || text.find('\\') != std::string::npos) return;
  sim::parse_snapshot({sim::to_json(sim::parse_snapshot({text}, {.threads = 1}))}, {.threads = 1});
}

void scenario(const std::string& text) {
  if (!leaves_the_folder(text)) sim::parse_scenario({text}, {.threads = 1});
}

/// The first byte picks the format.
void instance(const std::string& text) {
  if (text.empty()) return;
  const std::map<char, std::string> names{{'v', "i.vbp"}, {'m', "i.vmp"}, {'j', "i.json"}, {'c', "i.csv"}};
  const std::string name = names.contains(text.front()) ? names.at(text.front()) : "i.txt";
  std::ofstream(name) << text.substr(1);
  std::vector<std::filesystem::path> files{name};
  if (text.front() == 'c') {
    std::ofstream("nodes.csv") << "cpu_milli,memory_mib,gpu,model\n96000,393216,8,G3\n";
    files.emplace_back("nodes.csv");
  }
  sim::read_instances(files);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  static const std::map<std::string, void (*)(const std::string&)> targets{
      {"quantity", quantity}, {"duration", duration}, {"cron", cron},         {"selector", selector},
      {"yaml", yaml},         {"snapshot", snapshot}, {"scenario", scenario}, {"instance", instance}};
  static const auto target = targets.at(std::getenv("FUZZ_TARGET"));  // NOLINT(concurrency-mt-unsafe)
  target({data, size});
  return 0;
} catch (const sim::InputError&) {
  return 0;
}
