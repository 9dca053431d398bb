#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "sim/model/catalog.hpp"

namespace sim::detail {

/// Renames texts word by word, where a word is a run of letters and digits. So a name that is made of others, like a
/// StatefulSet's pod or its claim, is still made of them afterwards. The new words sort as the old ones did.
class Pseudonyms {
 public:
  /// The words of Kubernetes, the autoscalers and this catalog stay, and so do small numbers and quantities.
  explicit Pseudonyms(const Catalog& catalog);

  /// Every text must be shown here before `settle`.
  void learn(std::string_view text);
  void settle();
  [[nodiscard]] std::string rename(std::string_view text) const;

 private:
  [[nodiscard]] bool stays(std::string_view word) const;

  std::set<std::string, std::less<>> public_;
  std::map<std::string, std::string, std::less<>> words_;
  std::map<std::string, std::string, std::less<>> addresses_;
};

}  // namespace sim::detail
