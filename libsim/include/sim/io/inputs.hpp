#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "sim/io/read.hpp"

namespace sim {
namespace detail {
struct Sources;
class ChangeReader;
}  // namespace detail

/// How a Scenario asks to be run.
struct Invocation {
  std::string name;  ///< The Scenario's, or else its file's.
  std::string file;
  std::string command = "replay";
  std::vector<std::string> args;  ///< With their paths made relative to the working directory.
  std::string description;        ///< Its annotation of that name.
  std::vector<Expectation> expectations;
};

namespace detail {
/// What `provsim files -o json` prints.
std::string file_list_json(const std::vector<std::string>& files, const std::vector<Invocation>& scenarios);
}  // namespace detail

/// Which cluster the user's `kubectl` is to read. By default its current one.
struct KubectlOptions {
  std::string context;
  std::string kubeconfig;
};

/// Inputs that have been read and not yet decoded, for a caller whose `ReadOptions` depend on a Scenario's `args`, or
/// that decodes them in several ways. Every member may throw `InputError`.
class Inputs {
 public:
  explicit Inputs(const std::vector<std::filesystem::path>& paths, unsigned threads = 0, RenderOptions render = {});
  static Inputs of_texts(const std::vector<std::string>& texts, unsigned threads = 0, RenderOptions render = {});

  /// Asks a live cluster, and only reads. A kind that it lacks or forbids is a warning. The clock is the present.
  static Inputs of_cluster(const KubectlOptions& kubectl, unsigned threads = 0, RenderOptions render = {});

  Inputs(const Inputs& other);
  Inputs(Inputs&& other) noexcept;
  Inputs& operator=(Inputs other) noexcept;
  ~Inputs();

  /// Adds an input, whose objects replace earlier ones of the same name.
  void add(const std::filesystem::path& path);
  void add_all(const std::vector<std::filesystem::path>& paths);

  /// One for each Scenario. Inputs with several can be decoded only after `only`.
  [[nodiscard]] std::vector<Invocation> invocations() const;
  /// A copy without the other Scenarios, their files and their inputs.
  [[nodiscard]] Inputs only(std::size_t scenario) const;
  /// The files that were read, and the files and folders that a Scenario names, in the order of their paths.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  /// Whether a file is among them, or is one that a Scenario names.
  [[nodiscard]] bool has_file(const std::filesystem::path& path) const;

  [[nodiscard]] Snapshot snapshot(const ReadOptions& options = {}) &&;
  [[nodiscard]] Scenario scenario(const ReadOptions& options = {}) &&;

 private:
  friend class detail::ChangeReader;

  std::unique_ptr<detail::Sources> sources_;
};

}  // namespace sim
