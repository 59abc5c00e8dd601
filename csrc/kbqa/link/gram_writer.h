#pragma once

#include "kbqa/link/alphabet.h"
#include "kbqa/link/name_output.h"

namespace kbqa {

struct Spellings {
  std::string records;
  std::vector<Letter> alphabet;
  std::vector<uint32_t> offsets;  // Of the records, in order of their keys.
};

// Writes the spellings' postings and buckets, and records them in `file`.
void write_grams(Spellings spellings, NameOutput& output, NameFile& file);

}  // namespace kbqa
