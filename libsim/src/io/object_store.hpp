#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/base/time.hpp"

#include "io/json_file.hpp"

namespace sim::detail {

class Decoder;
class Field;

using Reader = void (*)(Decoder&, const Field& root);

/// A kind of Kubernetes object that is read.
struct Kind {
  std::string_view group;
  std::string_view name;
  bool namespaced;
  std::string_view short_name;  ///< As kubectl has it.
  Reader read;                  ///< Adds the object to the snapshot. Null for a kind that holds only settings.
  /// Reads what another object may override: a controller's flags, a scheduler profile, a node group or a subnet.
  Reader read_settings = nullptr;
  bool is_operated = false;  ///< An operator makes pods from it.
};

/// Null for a kind that is not read, or that only shares its name with one. `api_version` may be empty.
const Kind* find_kind(std::string_view api_version, std::string_view name);
/// By any name that kubectl takes: `Deployment`, `deployments`, `deploy`.
const Kind* find_kind_by_alias(std::string_view alias);

/// The place of a kind in the order of decoding.
std::size_t rank_of(const Kind& kind);

/// Whether a kind has no bearing on scheduling, as an Ingress has none.
bool is_unrelated_kind(std::string_view name);
/// Warns of an object of a kind that is not read, unless that kind has no bearing on scheduling.
void skip_object(Decoder& decoder, const Field& root);

/// One input object, identified but not yet decoded.
struct RawObject {
  const JsonFile* file = nullptr;
  std::string_view json;
  std::string_view original;   ///< As it first appeared, if a later input or a patch has changed it.
  const Kind* kind = nullptr;  ///< Null for a kind that is not read.
  std::string kind_name;       ///< Empty for the output of the AWS CLI.
  std::string ns;
  std::string name;
  Time latest;                      ///< The newest time that it mentions.
  std::size_t input = 0;            ///< Which input it first appeared in, counted from zero.
  bool has_generated_name = false;  ///< It has only a `generateName`, which `complete_generated_names` completes.
  bool from_folder = false;         ///< The user did not name its file, which may be there for something else.
  bool deleted = false;
  bool is_scenario = false;
};

/// The objects of a file, which must outlive them. `position` is how many came before it, in other files. `ns` is for
/// the objects that name no namespace.
std::vector<RawObject> identify_objects(const JsonFile& file, std::size_t position, unsigned threads,
                                        std::string_view ns = {});

/// Appends a number to each name that came from `generateName`. The numbers go by the objects' text and not by their
/// order, and start after `earlier` and the count of the other objects.
void complete_generated_names(std::vector<RawObject>& objects, std::size_t earlier);

/// The objects of all inputs, with the edits that act on whole objects: replacing, patching and deleting.
class ObjectStore {
 public:
  explicit ObjectStore(Warnings& warnings) : warnings_(warnings) {}

  void add_all(std::vector<RawObject> objects);
  /// Adds an object once the others have been decoded. Returns the merged object, with the previous version as its
  /// `original`. One that was deleted counts as new.
  RawObject apply(RawObject object);
  void patch(const JsonFile& file);
  /// Sets both the earlier and the present text of an object that is in the store. `file` is the name for messages.
  void revise(const RawObject& object, const std::string& file, std::string original, std::string json);
  /// `KIND/[NAMESPACE/]NAME`, with what it owns.
  void remove(std::string_view reference);
  /// Deletes an object and what it owns. `kind` is the exact name, not an alias. Returns whether there was anything to
  /// delete.
  bool remove(std::string_view kind, std::string_view ns, std::string_view name);
  /// The objects of a kind that is read, in one namespace, by name. `kind` is the exact name, not an alias.
  [[nodiscard]] std::vector<const RawObject*> list(std::string_view kind, std::string_view ns) const;
  /// Null if there is no such object, or it is deleted.
  [[nodiscard]] const RawObject* get(std::string_view kind, std::string_view ns, std::string_view name) const;
  /// `NAMESPACE/NAME` or `NAME` for each object of a kind that is not deleted.
  [[nodiscard]] std::vector<std::string> names_of(const Kind& kind) const;

  /// In the order of their first appearance.
  [[nodiscard]] const std::vector<RawObject>& objects() const { return objects_; }
  /// A node group may be made of several inputs, so its patches wait until those are joined.
  [[nodiscard]] const std::vector<RawObject>& group_patches() const { return group_patches_; }
  /// Likewise for the names of the groups that are deleted.
  [[nodiscard]] const std::vector<std::string>& group_deletions() const { return group_deletions_; }

 private:
  void add(RawObject object);
  void rewrite(RawObject& object, const std::string& file, std::string json);
  RawObject& find(std::string_view kind, std::string_view ns, std::string_view name, std::string_view action);
  void link_dependents();

  Warnings& warnings_;
  std::deque<JsonFile> files_;
  std::vector<RawObject> objects_;
  std::vector<RawObject> group_patches_;
  std::vector<std::string> group_deletions_;
  std::unordered_map<std::string, std::size_t> by_key_;
  std::unordered_map<std::string, std::vector<std::size_t>> dependents_;  // by their owner's key
  std::unordered_map<std::size_t, std::string> aliases_;  // the key by which its pods name a custom workload
  std::size_t linked_ = 0;                                // how many objects `dependents_` covers
};

}  // namespace sim::detail
