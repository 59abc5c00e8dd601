#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kbqa/link/checked_bytes.h"
#include "kbqa/link/grams.h"
#include "kbqa/link/key_hash.h"
#include "kbqa/link/spelling.h"

namespace kbqa {

// Reads one names.bin, from a file or from memory.
class NameTable {
 public:
  explicit NameTable(const std::filesystem::path& file);
  explicit NameTable(std::string bytes);

  size_t longest_key() const { return file_.longest_key; }

  void prefetch_filter(KeyHash hash) const { bytes_.prefetch(bucket_offset(hash)); }

  // False for about 98% of the keys that the table lacks.
  bool may_have(KeyHash hash) const { return !(hash.bits() & ~bucket_of(hash)->filter); }

  void prefetch_spellings(KeyHash hash) const {
    const uint32_t offset = bucket_of(hash)->offset;
    for (const uint32_t line : {0, 64, 128}) prefetch(offset + line);
  }

  // Calls visit(spelling) for each spelling that has the key.
  template <typename Visit>
  void find(std::string_view key, KeyHash hash, Visit visit) const {
    const KeyBucket* bucket = bucket_of(hash);
    const size_t size = bucket[1].offset - bucket[0].offset;
    const char* at = spelling_bytes(bucket->offset, size);
    for (const char* end = at + size; at != end;) {
      const std::string_view body = packed::take_text(at);
      if (has_key(body, key)) visit(Spelling(body, alphabet_));
    }
  }

  // Replaces `out` with each gram's postings. Taken together, their cache misses overlap.
  void postings(std::span<const Gram> grams, std::vector<std::span<const Posting>>& out) const;

  // These three take a posting's offset.
  void prefetch(uint32_t offset) const { bytes_.prefetch(file_.spellings.offset + offset); }
  Spelling spelling(uint32_t offset) const;
  // The rest of a name, from the word that a spelling gram leads to.
  Spelling from_word(uint32_t offset) const;

 private:
  void read(std::string_view bytes, const std::string& name);
  bool has_key(std::string_view body, std::string_view key) const;

  uint64_t bucket_offset(KeyHash hash) const {
    return file_.key_buckets.offset + hash.bucket(key_buckets_) * sizeof(KeyBucket);
  }
  // With the next, where it ends.
  const KeyBucket* bucket_of(KeyHash hash) const {
    return bytes_.read<KeyBucket>(bucket_offset(hash), 2);
  }
  // Less than `size` at the end of the section.
  const char* spelling_bytes(uint32_t offset, size_t size) const {
    return bytes_.read<char>(file_.spellings.offset + offset,
                             std::min(size, file_.spellings.size - offset));
  }

  std::shared_ptr<const void> memory_;
  NameFile file_;
  CheckedBytes bytes_;
  const Letter* alphabet_ = nullptr;
  uint32_t key_buckets_ = 0;
};

}  // namespace kbqa
