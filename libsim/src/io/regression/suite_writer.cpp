#include "io/regression/wording.hpp"
#include "io/write/envelope.hpp"
#include "io/write/escapes.hpp"
#include "io/write/phrases.hpp"

namespace sim {
namespace {

using namespace detail;
using Status = ScenarioVerdict::Status;

std::string_view status_word(const ScenarioVerdict& verdict) {
  constexpr std::array<std::string_view, 4> words{"passed", "failed", "skipped", "invalid"};
  return words.at(static_cast<std::size_t>(verdict.status));
}

bool has_moved(const ScenarioVerdict& verdict) { return verdict.difference && !verdict.difference->empty(); }

/// Why a scenario did not pass, apart from its differences from the saved result.
std::vector<std::string> failure_reasons(const ScenarioVerdict& verdict) {
  std::vector<std::string> lines;
  if (!verdict.message.empty()) lines.push_back(verdict.message);
  for (const Replay::Check& check : verdict.checks) {
    if (!check.met) lines.push_back(unmet_text(check));
  }
  if (verdict.difference) append(lines, verdict.difference->excesses);
  return lines;
}

std::string verdict_details(const ScenarioVerdict& verdict) {
  std::string text;
  for (const std::string& each : failure_reasons(verdict)) text += fmt::format("    {}\n", printable(each));
  if (has_moved(verdict) && verdict.difference)
    text += "    Since its saved result:\n" + movements_text(*verdict.difference, "      ");
  return text;
}

std::string suite_totals(const SuiteReport& report) {
  const std::size_t skipped = report.count(Status::Skipped);
  return fmt::format("{} passed, {} failed{}", report.count(Status::Passed),
                     report.count(Status::Failed) + report.count(Status::Invalid),
                     skipped > 0 ? fmt::format(", {} skipped", skipped) : "");
}

std::string junit_case(const ScenarioVerdict& verdict) {
  std::string body;
  if (verdict.status != Status::Passed) {
    const std::vector<std::string> complaints = failure_reasons(verdict);
    const char* element = verdict.status == Status::Failed    ? "failure"
                          : verdict.status == Status::Invalid ? "error"
                                                              : "skipped";
    body = fmt::format(R"(<{0} message="{1}">{2}</{0}>)", element,
                       xml_text(complaints.empty() ? "it differs from its saved result" : complaints.front()),
                       xml_lines(verdict_details(verdict)));
  }
  if (!verdict.warnings.empty())
    body += fmt::format("<system-err>{}</system-err>", fmt::join(map_to_vector(verdict.warnings, xml_text), "\n"));
  return fmt::format(R"(    <testcase name="{0}" classname="{1}" file="{1}" time="{2:.3f}">{3}</testcase>)",
                     xml_text(verdict.name), xml_text(verdict.file.string()), verdict.seconds, body) +
         "\n";
}

}  // namespace

std::string to_text(const ScenarioVerdict& verdict) {
  const std::string_view word = verdict.updated && verdict.status == Status::Passed ? "updated" : status_word(verdict);
  const std::string details = verdict_details(verdict);
  std::string text = printable(fmt::format("{:<9}{}{}", word, verdict.name,
                                           details.empty() ? "" : " (" + verdict.file.string() + ")")) +
                     "\n";
  if (!details.empty() && !verdict.description.empty()) text += fmt::format("    {}\n", printable(verdict.description));
  return text + details;
}

std::string to_text(const SuiteReport& report) {
  std::string text;
  for (const ScenarioVerdict& verdict : report.verdicts) text += to_text(verdict);
  return text + "\n" + suite_totals(report) + "\n";
}

std::string to_markdown(const SuiteReport& report) {
  std::string text = fmt::format("**Scenarios: {}.**\n", suite_totals(report));
  for (const ScenarioVerdict& verdict : report.verdicts) {
    if (verdict.status == Status::Passed && !has_moved(verdict)) continue;
    text += fmt::format("\n### {}: {}\n", markdown_code(verdict.name), status_word(verdict));
    for (const std::string& each : failure_reasons(verdict)) text += "\n" + markdown_code(each) + "\n";
    if (verdict.difference) text += movements_markdown(*verdict.difference);
  }
  return text;
}

std::string to_json(const SuiteReport& report) {
  Json json = envelope("Suite", {}, "each scenario's catalog");
  json["summary"] = {{"passed", report.count(Status::Passed)},
                     {"failed", report.count(Status::Failed)},
                     {"skipped", report.count(Status::Skipped)},
                     {"invalid", report.count(Status::Invalid)}};
  json["results"] = map_to_vector(report.verdicts, [](const ScenarioVerdict& each) {
    return Json{{"name", each.name},
                {"file", each.file.string()},
                {"description", text_or_null(each.description)},
                {"status", status_word(each)},
                {"updated", each.updated},
                {"message", text_or_null(each.message)},
                {"expectations", checks_json(each.checks)},
                {"difference", each.difference ? difference_json(*each.difference) : Json()},
                {"warnings", each.warnings}};
  });
  return finish(json, std::nullopt);
}

std::string to_junit(const SuiteReport& report) {
  std::string cases;
  double seconds = 0;
  for (const ScenarioVerdict& verdict : report.verdicts) {
    cases += junit_case(verdict);
    seconds += verdict.seconds;
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="provsim" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}">
{}  </testsuite>
</testsuites>
)",
                     report.verdicts.size(), report.count(Status::Failed), report.count(Status::Invalid),
                     report.count(Status::Skipped), seconds, cases);
}

}  // namespace sim
