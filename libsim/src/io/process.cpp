#include "io/process.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/stopwatch.hpp"

#include "io/files.hpp"
#include "io/spool.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it

namespace sim::detail {
namespace {

[[noreturn]] void fail_to_run(const std::string& program, int error) {
  refuse("cannot run {}: {}", program,
         error == ENOENT ? "it is not on the PATH; install it" : std::generic_category().message(error));
}

/// Opens a pipe that programs inherit only where `spawn` hands it to them. Returns false on failure.
#ifdef __APPLE__
bool open_private_pipe(std::array<int, 2>& ends) { return pipe(ends.data()) == 0; }
constexpr int spawn_flags = POSIX_SPAWN_CLOEXEC_DEFAULT;  // macOS has no pipe2, but can close the rest at the start
#else
bool open_private_pipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC) == 0; }
constexpr int spawn_flags = 0;
#endif

/// Collects one output stream of a program. The pipe is closed with the object, which ends whatever still writes to it.
class OutputPipe {
 public:
  explicit OutputPipe(const std::string& program) : name_("the output of " + program) {
    if (!open_private_pipe(ends_)) fail_to_run(program, errno);
    fcntl(ends_[0], F_SETFL, O_NONBLOCK);
  }
  OutputPipe(const OutputPipe&) = delete;
  OutputPipe& operator=(const OutputPipe&) = delete;
  ~OutputPipe() {
    for (const int end : ends_) close(end);
  }

  [[nodiscard]] int read_end() const { return ends_[0]; }
  [[nodiscard]] int write_end() const { return ends_[1]; }

  /// Returns false if there was nothing to read. Throws once the output passes the size limit.
  bool read_some() {
    std::array<char, 1U << 16> chunk;
    const ssize_t got = read(ends_[0], chunk.data(), chunk.size());
    if (got <= 0) return false;
    check_input_size(name_, spool_.size() + got);
    spool_.append({chunk.data(), static_cast<std::size_t>(got)});
    return true;
  }

  std::string take() { return std::move(spool_).take(); }

 private:
  std::string name_;
  std::array<int, 2> ends_{};
  Spool spool_{std::size_t{1} << 25};  // small, since several programs may run at once
};

/// Reads a child's output until the child ends, and returns its wait status. Returns nullopt if `seconds` pass first.
std::optional<int> await_child(pid_t child, OutputPipe& out, OutputPipe& errors, std::optional<double> seconds) {
  constexpr int poll_milliseconds = 2;
  const Stopwatch clock;
  int status = 0;
  for (bool has_ended = false; !seconds || clock.seconds() < *seconds;) {
    const bool has_output = out.read_some();
    if (errors.read_some() || has_output) continue;
    if (has_ended) return status;
    has_ended = waitpid(child, &status, WNOHANG) != 0;
    std::array pipes{pollfd{out.read_end(), POLLIN, 0}, pollfd{errors.read_end(), POLLIN, 0}};
    if (!has_ended) poll(pipes.data(), pipes.size(), poll_milliseconds);
  }
  return std::nullopt;
}

/// `streams` become its standard input, output and error.
pid_t spawn(std::vector<std::string>& words, const std::array<int, 3>& streams, bool own_group) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < std::ssize(streams); ++i) posix_spawn_file_actions_adddup2(&actions, streams.at(i), i);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, own_group ? spawn_flags | POSIX_SPAWN_SETPGROUP : spawn_flags);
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

std::string ProgramResult::error_summary() const {
  return trim(errors).empty() ? failure.value_or("") : std::string(trim(split_lines(trim(errors)).back()));
}

ProgramResult run_program(std::vector<std::string> words, const ProgramOptions& options) {
  const auto [input, seconds, keeps_errors] = options;
  const ScratchFile in(std::tmpfile());
  if (!in || (!input.empty() && std::fwrite(input.data(), 1, input.size(), in.get()) != input.size()) ||
      std::fseek(in.get(), 0, SEEK_SET) != 0)
    fail_to_run(words.front(), errno);

  OutputPipe out(words.front());
  OutputPipe errors(words.front());

  // A process group can be killed whole, but Ctrl-C does not reach it. So only a program with a time limit gets one.
  const pid_t child =
      spawn(words, {fileno(in.get()), out.write_end(), keeps_errors ? errors.write_end() : STDERR_FILENO},
            seconds.has_value());
  const auto stop = [&] {
    if (options.seconds) kill(-child, SIGKILL);
    if (waitpid(child, nullptr, WNOHANG) != 0) return;  // its id may be another process's by now
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  };
  std::optional<int> ending;
  try {
    ending = await_child(child, out, errors, seconds);
  } catch (...) {
    stop();
    throw;
  }
  if (!ending) {
    stop();
    return {.failure = fmt::format("it was stopped after {:.1f} s", seconds.value_or(0))};
  }
  const int status = *ending;
  ProgramResult result{out.take(), errors.take()};
  if (WIFSIGNALED(status)) {
    result.failure = fmt::format("it was ended by signal {}", WTERMSIG(status));
  } else if (WEXITSTATUS(status) != 0) {
    result.status = WEXITSTATUS(status);
    result.failure = fmt::format("it exits with status {}", result.status);
  }
  return result;
}

}  // namespace sim::detail
