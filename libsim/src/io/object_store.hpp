#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/base/time.hpp"

#include "io/json_file.hpp"

namespace sim::detail {

struct Kind;

/// One input object, identified but not yet decoded.
struct RawObject {
  const JsonFile* file = nullptr;
  std::string_view json;
  std::string_view original;   ///< As it first appeared, if a later input or a patch has changed it.
  const Kind* kind = nullptr;  ///< Null for a kind that is not read.
  std::string kind_name;       ///< Empty for the output of the AWS CLI.
  std::string ns;
  std::string name;
  Time latest;               ///< The newest time that it mentions.
  bool from_folder = false;  ///< The user did not name its file, which may be there for something else.
  bool deleted = false;
};

/// The objects of all inputs, with the edits that act on whole objects: replacing, patching and deleting.
class ObjectStore {
 public:
  ObjectStore(Warnings& warnings, unsigned threads) : warnings_(warnings), threads_(threads) {}

  void add_file(std::string name, std::string bytes, bool from_folder = false);
  void patch(const std::filesystem::path& path);
  /// `KIND/[NAMESPACE/]NAME`, with what it owns.
  void remove(std::string_view reference);

  /// In the order of their first appearance.
  [[nodiscard]] const std::vector<RawObject>& objects() const { return objects_; }
  /// A node group may be made of several inputs, so its patches wait until those are joined.
  [[nodiscard]] const std::vector<RawObject>& group_patches() const { return group_patches_; }

 private:
  void add_objects(const JsonFile& file, const std::vector<JsonObject>& texts, int depth);
  void add(RawObject object);
  void rewrite(RawObject& object, const std::string& file, std::string json);
  RawObject& find(std::string_view kind, std::string_view ns, std::string_view name, std::string_view action);
  void remove_dependents();

  Warnings& warnings_;
  unsigned threads_;
  std::deque<JsonFile> files_;
  std::vector<RawObject> objects_;
  std::vector<RawObject> group_patches_;
  std::unordered_map<std::string, std::size_t> by_key_;
};

}  // namespace sim::detail
