#pragma once

#include <string>
#include <string_view>

// Each keeps a user's text from being anything but text in its format. Control characters are spelt out.
namespace sim::detail {

/// For HTML too, in an element or a quoted attribute.
std::string xml_text(std::string_view text);

/// The same, but that line breaks stay.
std::string xml_lines(std::string_view text);

/// A code span, in which nothing is a link, a mention or an emoji. It is safe in a table.
std::string markdown_code(std::string_view text);

}  // namespace sim::detail
