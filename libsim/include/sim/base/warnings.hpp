#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"

namespace sim::detail {

/// Collects warnings so that each is given once, with a count of the objects that it concerns.
class Warnings {
 public:
  void add(const std::string& message) { objects_[message]; }
  void add(const std::string& message, std::string object) { objects_[message].insert(std::move(object)); }

  void append_to(std::vector<std::string>& lines) const {
    for (const auto& [message, objects] : objects_) {
      lines.push_back(objects.empty() ? message
                                      : fmt::format("{} ({}: {})", message, counted(objects.size(), "object"),
                                                    list_some(objects, 2)));
    }
  }

 private:
  std::map<std::string, std::set<std::string>> objects_;
};

}  // namespace sim::detail
