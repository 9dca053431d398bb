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

[[noreturn]] void fail_to_run(const std::string& command, int error) {
  throw InputError(fmt::format("cannot run {}: {}", command, std::generic_category().message(error)));
}

pid_t spawn_shell(std::string command, std::FILE* input, std::FILE* output, bool own_group) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, own_group ? POSIX_SPAWN_SETPGROUP : 0);
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> arguments{shell.data(), flag.data(), command.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, shell.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail_to_run(command, error);
  return child;
}

}  // namespace

ShellResult run_shell(const std::string& command, std::string_view input, std::optional<double> seconds) {
  const ScratchFile in(std::tmpfile());
  const ScratchFile out(std::tmpfile());
  if (!in || !out || std::fwrite(input.data(), 1, input.size(), in.get()) != input.size() ||
      std::fseek(in.get(), 0, SEEK_SET) != 0)
    fail_to_run(command, errno);
  // A group of its own can be killed whole, but Ctrl-C does not reach it. So only a command with a limit gets one.
  const pid_t child = spawn_shell(command, in.get(), out.get(), seconds.has_value());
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
  if (WIFSIGNALED(status)) return {.failure = fmt::format("it was ended by signal {}", WTERMSIG(status))};
  if (WEXITSTATUS(status) != 0) return {.failure = fmt::format("it exits with status {}", WEXITSTATUS(status))};
  lseek(fileno(out.get()), 0, SEEK_SET);
  return {.output = read_file(fmt::format("/dev/fd/{}", fileno(out.get())))};
}

}  // namespace sim::detail
