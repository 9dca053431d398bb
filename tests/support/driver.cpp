#include "support/driver.hpp"

#include <cstdlib>

#include <sys/wait.h>

#include "support/run.hpp"

namespace test {

Outcome provsim(const std::string& arguments) {
  const Folder scratch;
  const std::string command =
      fmt::format("cd '{}' && '{}' {} >'{}' 2>'{}'", source_dir().string(), PROVSIM_DRIVER, arguments,
                  (scratch.path() / "out").string(), (scratch.path() / "err").string());
  const int status =
      std::system(command.c_str());  // NOLINT(cert-env33-c, concurrency-mt-unsafe): the words are the test's own
  return {WEXITSTATUS(status), contents_of(scratch.path() / "out"), contents_of(scratch.path() / "err")};
}

}  // namespace test
