#pragma once

#include <stdexcept>

namespace sim {

/// Something is wrong with what the caller supplied. The message names the place, the value and the remedy.
/// Any other exception out of the library is a bug in the library.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace sim
