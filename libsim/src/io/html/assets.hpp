#pragma once

#include <string_view>

// The files of libsim/page, which the build compiles in.
namespace sim::detail::page {

extern const std::string_view style;
extern const std::string_view script;

}  // namespace sim::detail::page
