#include "io/review/git.hpp"

#include <map>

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

std::optional<std::filesystem::path> GitRevision::former_name(const std::filesystem::path& path,
                                                              const std::optional<GitRevision>& later) const {
  std::vector<std::string> words{
      "git", "-C", top.string(), "diff", "--name-status", "--find-renames", "--diff-filter=R", "-z", commit};
  if (later) words.push_back(later->commit);
  words.emplace_back("--");
  const ProgramResult renames = run_program(words);
  const std::string name(trim((prefix / path).lexically_normal().string(), "/"));
  const std::vector<std::string_view> fields = split(renames.output, std::string_view("\0", 1));
  std::map<std::string_view, std::size_t> votes;
  for (std::size_t i = 0; i + 2 < fields.size(); i += 3) {
    const std::string_view was = fields[i + 1];
    const std::string_view is = fields[i + 2];
    if (is != name && !is.starts_with(name + "/")) continue;
    if (const std::string_view rest = is.substr(name.size()); was.ends_with(rest))
      ++votes[was.substr(0, was.size() - rest.size())];
  }
  if (votes.empty()) return std::nullopt;
  const auto most = std::ranges::max_element(votes, {}, [](const auto& each) { return each.second; });
  return (top / most->first).lexically_relative(top / prefix);
}

}  // namespace sim::detail
