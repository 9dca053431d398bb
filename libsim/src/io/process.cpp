#include "io/process.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <future>
#include <memory>
#include <system_error>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/error.hpp"

#include "io/files.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it

namespace sim::detail {
namespace {

/// Files serve in place of pipes, so neither side can block the other.
using ScratchFile = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

[[noreturn]] void fail_to_run(const std::string& program, int error) {
  throw InputError(
      fmt::format("cannot run {}: {}", program,
                  error == ENOENT ? "it is not on the PATH; install it" : std::generic_category().message(error)));
}

std::string output_of(const std::string& program, const ScratchFile& file) {
  lseek(fileno(file.get()), 0, SEEK_SET);
  return read_descriptor(fileno(file.get()), "the output of " + program);
}

/// `streams` become its standard input, output and error.
pid_t spawn(std::vector<std::string>& words, const std::array<int, 3>& streams, bool own_group) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < std::ssize(streams); ++i) posix_spawn_file_actions_adddup2(&actions, streams.at(i), i);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, own_group ? POSIX_SPAWN_SETPGROUP : 0);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail_to_run(words.front(), error);
  return child;
}

}  // namespace

std::string ProgramResult::complaint() const {
  return trim(errors).empty() ? failure.value_or("") : std::string(trim(split_lines(trim(errors)).back()));
}

ProgramResult run_program(std::vector<std::string> words, const ProgramOptions& options) {
  const auto [input, seconds, keeps_errors] = options;
  const ScratchFile in(std::tmpfile());
  const ScratchFile out(std::tmpfile());
  const ScratchFile errors(std::tmpfile());
  if (!in || !out || !errors ||
      (!input.empty() && std::fwrite(input.data(), 1, input.size(), in.get()) != input.size()) ||
      std::fseek(in.get(), 0, SEEK_SET) != 0)
    fail_to_run(words.front(), errno);

  // A group of its own can be killed whole, but Ctrl-C does not reach it. So only a program with a limit gets one.
  const pid_t child =
      spawn(words, {fileno(in.get()), fileno(out.get()), keeps_errors ? fileno(errors.get()) : STDERR_FILENO},
            seconds.has_value());
  std::future<int> ending = std::async(std::launch::async, [child] {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
  });
  if (seconds && ending.wait_for(std::chrono::duration<double>(*seconds)) == std::future_status::timeout) {
    kill(-child, SIGKILL);
    return {.failure = fmt::format("it was stopped after {:.1f} s", *seconds)};
  }
  const int status = ending.get();
  ProgramResult result{output_of(words.front(), out), output_of(words.front(), errors)};
  if (WIFSIGNALED(status)) {
    result.failure = fmt::format("it was ended by signal {}", WTERMSIG(status));
  } else if (WEXITSTATUS(status) != 0) {
    result.failure = fmt::format("it exits with status {}", WEXITSTATUS(status));
  }
  return result;
}

}  // namespace sim::detail
