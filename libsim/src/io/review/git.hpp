#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace sim::detail {

/// A revision of the git repository that the working directory is in.
struct GitRevision {
  /// Nullopt if git knows no such commit, or this is no repository.
  static std::optional<GitRevision> find(const std::string& name);

  /// Writes all its files below an empty folder, without touching the repository. Returns the top of that copy.
  [[nodiscard]] std::filesystem::path check_out(const std::filesystem::path& folder) const;
  /// The path that a file or folder of `later`, or else of the work tree, had in this revision, if git sees a rename.
  /// Both paths start at the working directory.
  [[nodiscard]] std::optional<std::filesystem::path> former_name(const std::filesystem::path& path,
                                                                 const std::optional<GitRevision>& later) const;

  std::string commit;
  std::filesystem::path top;     ///< Of the work tree.
  std::filesystem::path prefix;  ///< The working directory, from the top.
};

}  // namespace sim::detail
