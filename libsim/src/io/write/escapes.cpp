#include "io/write/escapes.hpp"

#include "sim/base/text.hpp"

#include "io/write/envelope.hpp"

namespace sim::detail {

std::string xml_text(std::string_view text) {
  // By way of JSON, bytes that are not UTF-8 are replaced.
  const auto valid = Json::parse(dump(printable(text))).get<std::string>();
  std::string safe;
  for (const char c : valid) {
    safe += contains(std::string_view("<>&\"'"), c) ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
    if (safe.ends_with("\uFFFE") || safe.ends_with("\uFFFF")) safe.back() = '\xBD';  // XML forbids these two
  }
  return safe;
}

std::string xml_lines(std::string_view text) {
  return fmt::format("{}", fmt::join(map_to_vector(split(text, "\n"), xml_text), "\n"));
}

std::string markdown_code(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) safe += c == '`' || c == '|' ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  return "`" + (safe.empty() ? " " : safe) + "`";
}

}  // namespace sim::detail
