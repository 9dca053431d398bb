#pragma once

#include "sim/io/review.hpp"

#include "io/repository/rendering.hpp"
#include "io/review/git.hpp"
#include "io/source.hpp"
#include "io/validation/tree.hpp"

namespace sim::detail {

/// One object of a repository.
struct Manifest {
  RawObject object;
  Tree tree;                     ///< Without its status and its null members, and for eksctl without its node groups.
  std::filesystem::path origin;  ///< Its file, or the folder or file that it is rendered from.
  bool is_rendered = false;
};

/// The base or the head of a change.
class Side {
 public:
  Side(const ChangePaths& change, bool is_base, const RenderOptions& options, unsigned threads);

  /// A text in which the paths of a revision's temporary copy are those of the working tree.
  [[nodiscard]] std::string shown(std::string text) const;
  /// Like `shown`, and without the paths that the user gave, so that both sides call a file the same.
  [[nodiscard]] std::string comparable(const std::string& text) const;

  std::vector<Manifest> manifests;
  std::vector<RawObject> group_documents;              ///< Whatever describes node groups.
  std::vector<RawObject> other_documents;              ///< The rest of those that have no kind.
  std::map<std::string, std::filesystem::path> files;  ///< By their comparable names.
  std::vector<Omission> omissions;
  std::set<std::string> unreadable;  ///< The objects of those omissions that are files or folders with an error.
  std::vector<std::string> lacking;  ///< The paths that only the other side has.
  Warnings warnings;

 private:
  /// Returns the working directory's place in a temporary copy of the revision.
  std::filesystem::path check_out(const GitRevision& revision, const std::string& entry);
  /// Leaves out a path that this side lacks because the change adds or deletes it.
  std::vector<std::filesystem::path> locate(const std::string& entry, const std::vector<std::string>& other,
                                            bool is_base);
  void read(const std::vector<std::filesystem::path>& paths, unsigned threads);
  void take(const Source& source);

  Workspace workspace_;
  std::vector<std::pair<std::string, std::string>> renames_;
  std::vector<std::string> roots_;
  std::vector<Source> sources_;
};

}  // namespace sim::detail
