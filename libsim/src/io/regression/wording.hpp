#pragma once

#include "sim/io/regression.hpp"

#include "io/write/envelope.hpp"

// What the reports of a difference and of a suite share.
namespace sim::detail {

/// What moved, for a terminal or as Markdown, without a headline.
std::string movements_text(const Difference& difference, std::string_view indent);
std::string movements_markdown(const Difference& difference);

Json difference_json(const Difference& difference);

}  // namespace sim::detail
