#include "kbqa/link/name_table.h"

#include <algorithm>
#include <cstring>

#include "kbqa/error.h"
#include "kbqa/link/name_output.h"
#include "kbqa/mapped_file.h"

namespace kbqa {

NameTable::NameTable(const std::filesystem::path& file) {
  const auto mapped = std::make_shared<const MappedFile>(file.string());
  memory_ = mapped;
  read({mapped->data(), mapped->size()}, file.string());
}

NameTable::NameTable(std::string bytes) {
  const auto owned = std::make_shared<const std::string>(std::move(bytes));
  memory_ = owned;
  read(*owned, kNameFileName);
}

void NameTable::read(std::string_view bytes, const std::string& name) {
  if (bytes.size() < sizeof file_) throw_damaged_names(name);
  std::memcpy(&file_, bytes.data() + bytes.size() - sizeof file_, sizeof file_);
  if (file_.magic != NameFile::kMagic) throw_damaged_names(name);
  if (file_.version != NameFile::kVersion) {
    throw Error(name + " has format " + std::to_string(file_.version) + " and this program reads " +
                std::to_string(NameFile::kVersion) + ": build the index again.");
  }
  if (file_.checksum != checksum_of(file_) || file_.size != bytes.size()) throw_damaged_names(name);
  const size_t end = file_.checksums.offset;
  bytes_ = {bytes.substr(0, end), reinterpret_cast<const uint64_t*>(bytes.data() + end), name};
  alphabet_ = bytes_.read<Letter>(file_.alphabet.offset, file_.alphabet.size / sizeof(Letter));
  key_buckets_ = file_.key_buckets.size / sizeof(KeyBucket) - 1;
}

bool NameTable::has_key(std::string_view body, std::string_view key) const {
  // Most names are only letters and spaces, and nearly every other differs before it is not.
  const char *at = body.data(), *wanted = key.begin();
  while (const uint32_t rank = take_rank(at)) {
    const Letter& letter = alphabet_[rank];
    if (letter.kind == Letter::kOther) {
      thread_local Tokens tokens;
      tokens.read(Spelling(body, alphabet_).text());
      return tokens.key == key;
    }
    for (size_t i = 0; i < letter.size && letter.kind == Letter::kInKey; ++i) {
      if (wanted == key.end() || *wanted++ != letter.bytes[i]) return false;
    }
  }
  return wanted == key.end();
}

void NameTable::postings(std::span<const Gram> grams,
                         std::vector<std::span<const Posting>>& out) const {
  out.clear();
  for (const Gram gram : grams) {
    const uint64_t number = uint64_t(gram) >> (32 - file_.gram_bits);
    const auto* bucket =
        bytes_.read<uint32_t>(file_.gram_buckets.offset + number * sizeof(uint32_t), 2);
    const size_t count = bucket[1] - bucket[0];
    out.emplace_back(
        bytes_.read<Posting>(file_.postings.offset + bucket[0] * sizeof(Posting), count), count);
    __builtin_prefetch(out.back().data());
  }
  for (size_t i = 0; i < grams.size(); ++i) {
    const auto matches = [&](const Posting& posting) {
      return posting.check == uint16_t(grams[i]);
    };
    const auto first = std::ranges::find_if(out[i], matches);
    out[i] = {first, std::find_if_not(first, out[i].end(), matches)};
  }
}

Spelling NameTable::spelling(uint32_t offset) const {
  constexpr size_t kLongestSize = 5;
  const char* at = spelling_bytes(offset, kLongestSize);
  const std::string_view body = packed::take_text(at);
  spelling_bytes(offset, kLongestSize + body.size());
  return {body, alphabet_};
}

Spelling NameTable::from_word(uint32_t offset) const {
  constexpr size_t kLongestText = 4 * kLongestName + 1;
  return {{spelling_bytes(offset, kLongestText), 0}, alphabet_};
}

}  // namespace kbqa
