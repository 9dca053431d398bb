// A review as a comment on a pull request, and as SARIF for the annotations beside its lines.

#include <filesystem>

#include <absl/strings/str_replace.h>

#include "io/patterns.hpp"
#include "io/write/envelope.hpp"
#include "io/write/phrases.hpp"
#include "io/write/review.hpp"

namespace sim {
namespace {

using namespace detail;

/// A comment may have 65,536 characters, so each of its lists has a share of that.
std::string markdown_rows(const std::vector<std::string>& rows) {
  constexpr std::size_t most_characters = 15'000;
  std::string text;
  std::size_t shown = 0;
  for (; shown < std::min(rows.size(), 2 * most_rows) && text.size() + rows[shown].size() < most_characters; ++shown)
    text += rows[shown] + "\n";
  return shown < rows.size() ? fmt::format("{}\nAnd {} more.\n", text, rows.size() - shown) : text;
}

std::string folded(const std::string& title, const std::string& head, const std::vector<std::string>& rows) {
  if (rows.empty()) return "";
  return fmt::format("\n<details><summary>{} ({})</summary>\n\n{}{}\n</details>\n", title, rows.size(), head,
                     markdown_rows(rows));
}

/// A forge matches a file by its path from the top of the repository.
std::string path_in_repository(const std::string& file) {
  const std::filesystem::path here = std::filesystem::current_path();
  for (std::filesystem::path top = here; top.has_relative_path(); top = top.parent_path()) {
    if (!exists(top / ".git")) continue;
    const std::string path = (here / file).lexically_normal().lexically_relative(top);
    return path.starts_with("../") ? file : path;
  }
  return file;
}

std::string uri_of(const std::string& file) {
  static const RE2 unsafe("[^A-Za-z0-9._~/-]", RE2::Latin1);
  return replace_matches(
      file, unsafe, [](std::string_view byte) { return fmt::format("%{:02X}", static_cast<unsigned char>(byte[0])); });
}

}  // namespace

std::string to_markdown(const Review& review) {
  const std::vector<std::string> lines = review_headlines(review);
  std::string text = fmt::format("### provsim: {}\n", lines.front());
  for (std::size_t i = 1; i < lines.size(); ++i)
    text += fmt::format("{}- {}\n", i == 1 ? "\n" : "", markdown_text(lines[i]));
  const auto finding = [](const ReviewFinding& each) {
    return fmt::format("| **{}** {} | {} | {} |", to_word(each.severity), to_string(each.rule),
                       markdown_code(place_text(each.place)), markdown_text(each.message));
  };
  if (!review.findings.empty())
    text += "\n| Finding | Where | What |\n|---|---|---|\n" + markdown_rows(map_to_vector(review.findings, finding));
  text += folded("Rolls",
                 "| Pool or group | Nodes | Left | Takes | Surge | Evictions | Why |\n|---|--:|--:|--:|--:|--:|---|\n",
                 map_to_vector(review.rolls, [](const Replay::Roll& each) {
                   return fmt::format("| {} | {} | {} | {} | {} | {} | {} |", markdown_code(each.pool), each.nodes,
                                      each.left, each.left == 0 ? span_text(each.ended - each.began) : "-", each.surge,
                                      each.evictions, markdown_text(each.cause));
                 }));
  text += folded("Changes", "", map_to_vector(review.objects, [](const ChangedObject& each) {
                   return fmt::format("- {} {} {}{}", to_word(each.how), markdown_code(each.title()),
                                      markdown_text(fields_text(each)), each.is_rejected ? " (not applied)" : "");
                 }));
  std::vector<std::string> caveats = map_to_vector(review.not_checked, [](const Omission& each) {
    return fmt::format("- Not checked: {}: {}", markdown_code(each.object), markdown_text(each.reason));
  });
  for (const std::string& warning : review.warnings) caveats.push_back("- " + markdown_text(warning));
  return text + folded("What may make the cluster differ", "", caveats);
}

std::string to_sarif(const Review& review) {
  std::vector<ReviewRule> rules = map_to_vector(review.findings, &ReviewFinding::rule);
  sort_unique(rules);
  // SARIF reads brackets as links, and braces as placeholders.
  const auto message = [](const std::string& text) {
    return Json{{"text", absl::StrReplaceAll(printable(text),
                                             {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {"{", "{{"}, {"}", "}}"}})},
                {"markdown", absl::StrReplaceAll(markdown_text(text), {{"{", "{{"}, {"}", "}}"}})}};
  };
  const auto result = [&](const ReviewFinding& each) {
    const Json place{{"artifactLocation", {{"uri", uri_of(path_in_repository(each.place.file))}}},
                     {"region", {{"startLine", each.place.line}}}};
    return Json{{"ruleId", to_string(each.rule)},
                {"level", to_word(each.severity)},
                {"message", message(each.message)},
                {"locations", Json::array({{{"physicalLocation", place}}})}};
  };
  const Json driver{{"name", "provsim"}, {"rules", map_to_vector(rules, [](ReviewRule each) {
                                            return Json{{"id", to_string(each)}};
                                          })}};
  const Json run{{"tool", {{"driver", driver}}}, {"results", map_to_vector(review.findings, result)}};
  return dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}},
              2) +
         "\n";
}

}  // namespace sim
