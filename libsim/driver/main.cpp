#include <span>

#include "sim/driver/driver.hpp"

int main(int argc, char** argv) {
  const std::span words(argv, static_cast<std::size_t>(argc));
  return sim::run_driver({words.begin() + 1, words.end()});
}
