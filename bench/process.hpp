#pragma once

#include <chrono>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace bench {

struct Usage {
  double seconds = 0;
  double peak_mebibytes = 0;
};

/// Runs a program from start to exit, with its standard output in a file.
inline Usage run_process(std::vector<std::string> words, const std::filesystem::path& output) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644);

  const auto started = std::chrono::steady_clock::now();
  pid_t child = 0;
  int status = posix_spawnp(&child, argv.front(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  rusage usage{};
  if (status != 0 || wait4(child, &status, 0, &usage) != child || status != 0)
    throw std::runtime_error(words.front() + " failed");
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count(),
          static_cast<double>(usage.ru_maxrss) / 1024};
}

}  // namespace bench
