#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace sim::detail {

/// The name of an enumerator, or the number of a value that has none. GCC and Clang both end this function's signature
/// with `value = sim::Enum::Name]` or `value = (sim::Enum)7]`.
template <auto value>
constexpr auto spelling_of() {
  std::string_view signature = __PRETTY_FUNCTION__;
  signature.remove_suffix(1);
  return signature.substr(signature.find_last_of(" :)") + 1);
}

template <class Enum, std::size_t... named>
constexpr auto enumerator_names() {
  if constexpr (spelling_of<static_cast<Enum>(sizeof...(named))>().front() <= '9') {
    return std::array{spelling_of<static_cast<Enum>(named)>()...};
  } else {
    return enumerator_names<Enum, named..., sizeof...(named)>();
  }
}

template <class Enum>
inline constexpr auto enum_names = enumerator_names<Enum>();

/// An enumerator's name in the source, so renaming one changes the output. The enumerators must count up from zero.
template <class Enum>
constexpr std::string_view enum_name(Enum value) {
  return enum_names<Enum>.at(static_cast<std::size_t>(value));
}

}  // namespace sim::detail
