#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <string>

#include "sim/base/error.hpp"
#include "sim/base/flat_map.hpp"
#include "sim/base/quantity.hpp"
#include "sim/model/names.hpp"

namespace sim {

/// Amounts by resource name: CPU in millicores, memory and storage in bytes, anything else as a count.
/// An entry of zero is not the same as no entry, as in a limit or a container's requests.
using ResourceList = FlatMap<Symbol, std::int64_t>;

/// Resource amounts for arithmetic, in the units of `ResourceList`. A missing resource is zero.
struct Resources {
  std::int64_t cpu = 0;
  std::int64_t memory = 0;
  std::int64_t ephemeral_storage = 0;
  std::int64_t pods = 0;
  ResourceList extended;  ///< Never holds a zero.

  static Resources from(const ResourceList& list) {
    Resources result;
    for (const auto& [name, amount] : list) result.set(name, amount);
    return result;
  }

  [[nodiscard]] std::int64_t get(Symbol name) const {
    const auto member = member_for(name);
    return member != nullptr ? this->*member : extended.get(name);
  }

  void set(Symbol name, std::int64_t amount) {
    if (const auto member = member_for(name)) {
      this->*member = amount;
    } else if (amount == 0) {
      extended.erase(name);
    } else {
      extended[name] = amount;
    }
  }

  /// Calls `visit(name, amount)` for the four standard resources, then for each extended one.
  template <class Visit>
  void for_each(Visit visit) const {
    visit(detail::resource::cpu, cpu);
    visit(detail::resource::memory, memory);
    visit(detail::resource::ephemeral_storage, ephemeral_storage);
    visit(detail::resource::pods, pods);
    for (const auto& [name, amount] : extended) visit(name, amount);
  }

  Resources& operator+=(const Resources& other) { return add(other, 1); }
  Resources& operator-=(const Resources& other) { return add(other, -1); }
  friend Resources operator+(Resources a, const Resources& b) { return std::move(a += b); }
  friend Resources operator-(Resources a, const Resources& b) { return std::move(a -= b); }

  /// Raises each amount to at least that of `other`.
  void raise_to(const Resources& other) {
    other.for_each([&](Symbol name, std::int64_t amount) { set(name, std::max(get(name), amount)); });
  }

  /// These amounts, with that of `other` in place of each zero.
  [[nodiscard]] Resources filled_from(const Resources& other) const {
    Resources filled = *this;
    other.for_each([&](Symbol name, std::int64_t amount) {
      if (get(name) == 0) filled.set(name, amount);
    });
    return filled;
  }

  [[nodiscard]] bool fits_in(const Resources& room) const {
    return cpu <= room.cpu && memory <= room.memory && pods <= room.pods &&
           ephemeral_storage <= room.ephemeral_storage &&
           std::ranges::all_of(extended, [&](const auto& each) { return each.second <= room.get(each.first); });
  }

  auto operator<=>(const Resources&) const = default;

 private:
  static std::int64_t Resources::*member_for(Symbol name) {
    if (name == detail::resource::cpu) return &Resources::cpu;
    if (name == detail::resource::memory) return &Resources::memory;
    if (name == detail::resource::ephemeral_storage) return &Resources::ephemeral_storage;
    return name == detail::resource::pods ? &Resources::pods : nullptr;
  }

  [[noreturn]] static void overflow() { throw InputError("some amounts add up to more than 8Ei; check their units"); }

  static std::int64_t sum(std::int64_t a, std::int64_t b) {
    if (__builtin_add_overflow(a, b, &a)) overflow();
    return a;
  }

  Resources& add(const Resources& other, std::int64_t sign) {
    cpu = sum(cpu, sign * other.cpu);
    memory = sum(memory, sign * other.memory);
    ephemeral_storage = sum(ephemeral_storage, sign * other.ephemeral_storage);
    pods = sum(pods, sign * other.pods);
    for (const auto& [name, amount] : other.extended) set(name, sum(get(name), sign * amount));
    return *this;
  }
};

namespace detail {

inline bool is_huge_pages(Symbol name) { return name.text().starts_with("hugepages-"); }

/// An amount of a resource as a Kubernetes quantity.
inline std::string format_amount(std::string_view name, std::int64_t amount) {
  if (name == "cpu") return format_millis(amount);
  const bool bytes = name == "memory" || name.ends_with("storage") || name.starts_with("hugepages-");
  return bytes ? format_bytes(amount) : std::to_string(amount);
}
inline std::string format_amount(Symbol name, std::int64_t amount) { return format_amount(name.text(), amount); }

}  // namespace detail
}  // namespace sim
