#include <re2/re2.h>

#include "io/write/envelope.hpp"
#include "io/write/phrases.hpp"

namespace sim::detail {
namespace {

/// Whether a character of so many bytes is a control, or turns the direction of the text.
bool is_control(unsigned code, std::size_t length) {
  if (length == 1) return code <= 0x7F;
  if (length == 2) return code >= 0x80 && code < 0xA0;
  return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string without_controls(std::string_view text, Escaping escaping) {
  const bool for_json = escaping == Escaping::ForJson;
  const unsigned first_plain = for_json ? 0 : ' ';  // the JSON writer has escaped the C0 controls
  const auto byte = [&](std::size_t at) -> unsigned {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
  };
  std::string safe;
  std::size_t copied = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned code = byte(i);
    if (code >= first_plain && code < 0x7F) continue;
    const std::size_t length = code == 0xE2 ? 3 : code == 0xC2 ? 2 : 1;
    if (length == 2) code = byte(i + 1);
    if (length == 3) code = 0x2000 + (byte(i + 1) - 0x80) * 64 + (byte(i + 2) - 0x80);
    if (i + length > text.size() || !is_control(code, length)) continue;
    safe.append(text.substr(copied, i - copied));
    safe += for_json || code > 0xFF ? fmt::format("\\u{:04x}", code) : fmt::format("\\x{:02x}", code);
    copied = i + length;
    i = copied - 1;
  }
  return safe.append(text.substr(copied));
}

std::string xml_text(std::string_view text) {
  // By way of JSON, bytes that are not UTF-8 are replaced.
  const auto valid = parse_json(dump(printable(text))).get<std::string>();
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

std::string markdown_text(std::string_view text) {
  static const RE2 plain(R"([A-Za-z]+([-'][A-Za-z]+)*|[-+]?\d+([,.]\d+)*%?|(\d+[dhms])+|EC2[A-Za-z]*|)");
  static const RE2 money(R"([-+]?\$\d+([,.]\d+)*)");
  std::vector<std::string> words;
  for (const std::string_view word : split(text, " ")) {
    const std::size_t start = std::min(word.find_first_not_of("(\"`"), word.size());
    const std::string core(word.substr(start, std::max(word.find_last_not_of(")\"`,.;:") + 1, start) - start));
    const std::string shown = RE2::FullMatch(core, plain)   ? core
                              : RE2::FullMatch(core, money) ? fmt::format("{}", fmt::join(split(core, "$"), "\\$"))
                                                            : markdown_code(core);
    std::string before(word.substr(0, start));
    std::string after(word.substr(start + core.size()));
    std::erase(before, '`');
    std::erase(after, '`');
    words.push_back(before.append(shown).append(after));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace sim::detail

std::string sim::printable(std::string_view text) {
  return detail::without_controls(text, detail::Escaping::ForTerminal);
}
