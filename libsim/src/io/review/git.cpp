#include "io/review/git.hpp"

#include "sim/base/text.hpp"

#include "io/process.hpp"
#include "io/refuse.hpp"

namespace sim::detail {

std::optional<GitRevision> GitRevision::find(const std::string& name) {
  if (name.empty() || name.starts_with('-')) return std::nullopt;
  const ProgramResult found =
      run_program({"git", "rev-parse", "--show-toplevel", "--show-prefix", "--verify", "--quiet", name + "^{commit}"});
  // Git refuses a repository of another user, as a container often has, and its message says what to do.
  if (found.errors.find("safe.directory") != std::string::npos) refuse("git: {}", trim(found.errors));
  const std::vector<std::string_view> lines = split(found.output, "\n");
  if (found.failure || lines.size() < 3) return std::nullopt;
  return GitRevision{std::string(lines[2]), lines[0], lines[1]};
}

std::filesystem::path GitRevision::check_out(const std::filesystem::path& folder) const {
  // Argo CD and Flux name a repository by its URL, which is matched with this name and with git's configuration.
  std::filesystem::path copy = folder / top.filename();
  std::filesystem::create_directory(copy);
  const std::string index = "GIT_INDEX_FILE=" + (folder / ".index").string();
  for (const std::vector<std::string>& step : {std::vector<std::string>{"read-tree", commit},
                                               {"checkout-index", "--all", "--prefix=" + copy.string() + "/"}}) {
    std::vector<std::string> words{"env", index, "git", "-C", top.string(), "-c", "core.sparseCheckout=false"};
    words.insert(words.end(), step.begin(), step.end());
    if (const ProgramResult result = run_program(words); result.failure)
      refuse("git cannot write out {}: {}", commit, result.error_summary());
  }
  std::filesystem::create_directory_symlink(top / ".git", copy / ".git");
  return copy;
}

}  // namespace sim::detail
