#pragma once

#include <string>
#include <string_view>

// Escaping of a user's text for each output format.
namespace sim::detail {

enum class Escaping { ForTerminal, ForJson };

/// Escapes the characters that steer a terminal: the C0 and C1 controls, DEL, and the bidirectional overrides.
std::string without_controls(std::string_view text, Escaping escaping);

/// For HTML too, in an element or a quoted attribute.
std::string xml_text(std::string_view text);

/// Like `xml_text`, but line breaks stay.
std::string xml_lines(std::string_view text);

/// A code span, in which nothing is a link, a mention or an emoji. It is safe in a table.
std::string markdown_code(std::string_view text);

}  // namespace sim::detail
