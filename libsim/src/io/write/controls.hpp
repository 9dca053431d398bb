#pragma once

#include <string>
#include <string_view>

namespace sim::detail {

/// The text with `spell(code)` in place of each character that steers a terminal: DEL, the C1 controls, those that
/// turn the direction of writing, and whatever is below `first_plain`.
template <class Spell>
std::string without_controls(std::string_view text, unsigned first_plain, Spell spell) {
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
    const bool turns = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    if (length == 1 ? code > 0x7F : length == 2 ? code < 0x80 || code >= 0xA0 : !turns || i + 2 >= text.size())
      continue;
    safe.append(text.substr(copied, i - copied)).append(spell(code));
    copied = i + length;
    i = copied - 1;
  }
  return safe.append(text.substr(copied));
}

}  // namespace sim::detail
