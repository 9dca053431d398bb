#pragma once

#include <fmt/format.h>

#include "sim/base/error.hpp"

namespace sim::detail {

/// Throws an `InputError` with a formatted message.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace sim::detail
