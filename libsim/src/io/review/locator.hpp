#pragma once

#include "sim/model/review.hpp"

#include "io/review/side.hpp"
#include "io/review/yaml_lines.hpp"

namespace sim::detail {

/// Finds the files and lines of one side, and prefers those that differ from the other side's.
class Locator {
 public:
  Locator(const Side& side, const Side& other);

  /// Where a field of a manifest is written. For what is rendered, that may be a patch or a chart's values.
  Place place_of(const Manifest& manifest, const FieldPath& path = {});
  /// Whether the manifest's own file has the value without quotes.
  bool is_plain(const Manifest& manifest, const FieldPath& path);
  /// The first line of a file that differs, from the first line with `word` on if any does there.
  Place first_difference(const std::filesystem::path& file, std::string_view word = "");
  /// Where the change touches what was left out. Nullopt if it does not.
  std::optional<Place> change_to(const Omission& omission);

 private:
  struct File {
    std::string text;
    std::string other_text;
    std::optional<YamlLines> lines;
  };

  File& open(const std::filesystem::path& file);
  std::optional<YamlLines::Mark> find(const std::filesystem::path& file, const RawObject& object,
                                      const FieldPath& path);
  [[nodiscard]] Place place_at(const std::filesystem::path& file, std::size_t line) const;

  const Side& side_;
  const Side& other_;
  std::map<std::filesystem::path, File> files_;
  std::vector<std::filesystem::path> changed_;
};

}  // namespace sim::detail
