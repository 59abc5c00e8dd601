#pragma once

#include <array>
#include <memory>
#include <unordered_map>

namespace kbqa {

// Makes the pointer's object if it has none, and copies it if it is shared.
template <typename Object>
Object& own(std::shared_ptr<Object>& pointer) {
  if (pointer.use_count() != 1) {
    pointer = pointer ? std::make_shared<Object>(*pointer) : std::make_shared<Object>();
  }
  return *pointer;
}

// A hash map that shares its parts with its copies, so that a copy with a few changes takes little
// time however large the map is.
template <typename Key, typename Value>
class SharedMap {
 public:
  // Null if it is absent.
  const Value* find(const Key& key) const {
    const Part* part = parts_[part_of(key)].get();
    if (!part) return nullptr;
    const auto found = part->find(key);
    return found == part->end() ? nullptr : &found->second;
  }

  Value& operator[](const Key& key) { return own(parts_[part_of(key)])[key]; }

 private:
  using Part = std::unordered_map<Key, Value>;
  static constexpr size_t kParts = 512;

  // Neighbouring numbers tend to be changed together.
  static size_t part_of(const Key& key) { return std::hash<Key>()(key) / 64 % kParts; }

  std::array<std::shared_ptr<Part>, kParts> parts_;
};

}  // namespace kbqa
