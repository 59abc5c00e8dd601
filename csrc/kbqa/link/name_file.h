#pragma once

#include <cstdint>

#include "kbqa/link/names.h"

// The layout of names.bin. Sections start at multiples of 8 bytes, and a NameFile ends the file.

namespace kbqa {

inline constexpr char kNameFileName[] = "names.bin";
inline constexpr size_t kLongestName = 255;              // In bytes, once folded.
inline constexpr size_t kLongestKey = 3 * kLongestName;  // A key spells `&` out.
inline constexpr size_t kChunkBytes = 1 << 16;           // What one checksum covers.

struct Section {
  uint64_t offset = 0, size = 0;
};

struct NameFile {
  static constexpr uint64_t kMagic = 0x6D616E5F6171626B;  // "kbqa_nam"
  static constexpr uint64_t kVersion = 2;

  Section alphabet;     // Letter, the commonest first.
  Section spellings;    // The records of spelling.h, in order of their buckets.
  Section key_buckets;  // KeyBucket, and one more that holds the end of the last.
  Section postings;     // Posting, in order of their grams, and best known first within a gram.
  // The uint32 index of each bucket's first posting, and the end of the last.
  Section gram_buckets;
  Section checksums;       // A uint64 for each chunk of what comes before this section.
  uint64_t gram_bits = 0;  // A gram's bucket is this many of its highest bits.
  uint64_t longest_key = 0;
  uint64_t size = 0;      // Of the whole file.
  uint64_t checksum = 0;  // Of the fields above.
  uint64_t version = kVersion;
  uint64_t magic = kMagic;
};

#pragma pack(push, 1)

// The spellings whose keys hash to one place.
struct KeyBucket {
  uint64_t filter;  // A Bloom filter: the union of its keys' KeyHash::bits().
  uint32_t offset;  // Of its first spelling.
};

struct Posting {
  uint16_t check;   // The gram's lowest bits.
  uint32_t offset;  // Among the spellings: of a record, or for a spelling gram of a word in one.
};

// A node that has some name.
struct Bearer {
  static constexpr uint32_t kMaxDegree = (1u << 30) - 1;

  NodeId node;
  uint32_t degree : 30;
  uint32_t kind : 2;  // A NameKind.
};

#pragma pack(pop)

}  // namespace kbqa
