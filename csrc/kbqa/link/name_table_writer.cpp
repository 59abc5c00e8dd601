#include "kbqa/link/name_table_writer.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "kbqa/error.h"
#include "kbqa/link/gram_writer.h"
#include "kbqa/link/key_hash.h"
#include "kbqa/link/spelling.h"

namespace kbqa {
namespace {

// A bucket's filter lets 2% of other keys through when it has this many, and one that is let
// through costs a scan of the bucket's bytes.
constexpr size_t kSpellingsPerBucket = 6, kBucketBytes = 96;

// Moves the records into their buckets, and writes both.
Spellings write_spellings(std::string records, std::vector<Letter> alphabet, NameOutput& output,
                          NameFile& file) {
  const char* const end = records.data() + records.size();
  size_t count = 0;
  for (const char* at = records.data(); at != end; packed::take_text(at)) ++count;
  std::vector<KeyBucket> buckets(
      std::max(count / kSpellingsPerBucket, records.size() / kBucketBytes) + 2);
  std::vector<uint32_t> places;  // Each record's bucket, and later its offset.
  places.reserve(count);
  Tokens tokens;
  for (const char* at = records.data(); at != end;) {
    const char* const record = at;
    tokens.read(Spelling(packed::take_text(at), alphabet.data()).text());
    file.longest_key = std::max(file.longest_key, tokens.key.size());
    const KeyHash hash(tokens.key);
    KeyBucket& bucket = buckets[places.emplace_back(hash.bucket(buckets.size() - 1))];
    bucket.filter |= hash.bits();
    bucket.offset += at - record;
  }
  // Each bucket is filled from its end.
  for (size_t i = 1; i < buckets.size(); ++i) buckets[i].offset += buckets[i - 1].offset;
  std::string placed(records.size(), '\0');
  const char* at = records.data();
  for (uint32_t& place : places) {
    const char* const record = at;
    packed::take_text(at);
    place = buckets[place].offset -= at - record;
    std::copy(record, at, placed.begin() + place);
  }
  file.alphabet = output.section(alphabet);
  file.spellings = output.section(placed);
  file.key_buckets = output.section(buckets);
  return {std::move(placed), std::move(alphabet), std::move(places)};
}

}  // namespace

void NameTableWriter::add(std::string_view folded, Bearer bearer) {
  if (folded.size() > kLongestName) return;
  const uint64_t digits = key_digits(folded, 0);
  if (digits == 0) return;
  const size_t size = sizeof bearer + 1 + folded.size();
  if (blocks_.empty() || blocks_.back().size() + size > blocks_.back().capacity()) {
    blocks_.emplace_back().reserve(std::clamp<size_t>(text_bytes_, 4096, 64 << 20));
  }
  std::string& block = blocks_.back();
  names_.push_back({digits, block.data() + block.size()});
  packed::put(block, bearer);
  block += char(folded.size());
  block += folded;
  text_bytes_ += folded.size();
  alphabet_.count(folded);
}

// The key's bytes from `depth` on, as a number that sorts as they do.
uint64_t NameTableWriter::key_digits(std::string_view folded, size_t depth) {
  tokens_.read(folded);
  uint64_t digits = 0;
  for (size_t at = depth; at < depth + 8; ++at) {
    digits = digits << 8 | (at < tokens_.key.size() ? uint8_t(tokens_.key[at]) : 0);
  }
  return digits;
}

// Puts out names whose keys agree up to `depth`. Keeping whole keys would take half as much memory
// again, so they are sorted eight bytes at a time.
void NameTableWriter::put_sorted(Iterator first, Iterator last, size_t depth) {
  std::ranges::sort(first, last, {}, &Name::digits);
  while (first != last) {
    const uint64_t digits = first->digits;
    const auto end = std::find_if(first, last, [&](const Name& n) { return n.digits != digits; });
    if (end - first == 1 || uint8_t(digits) == 0) {
      if (last - first > 8) __builtin_prefetch(first[8].stored);
      put_key(first, end);
    } else {
      for (auto name = first; name != end; ++name) {
        if (end - name > 8) __builtin_prefetch(name[8].stored);
        name->digits = key_digits(name->text(), depth + 8);
      }
      put_sorted(first, end, depth + 8);
    }
    first = end;
  }
}

void NameTableWriter::put_key(Iterator first, Iterator last) {
  std::ranges::sort(first, last, {}, [](const Name& name) {
    const Bearer& bearer = name.bearer();
    return std::tuple(name.text(), -int(bearer.degree), NodeId(bearer.node), int(bearer.kind));
  });
  while (first != last) {
    const std::string_view text = first->text();
    const auto end = std::find_if(first, last, [&](const Name& n) { return n.text() != text; });
    const auto distinct = std::unique(first, end, [](const Name& one, const Name& other) {
      return one.bearer().node == other.bearer().node;
    });
    body_.clear();
    alphabet_.put(text, body_);
    for (; first != distinct; ++first) put_bearer(body_, first->bearer());
    packed::put_text(records_, body_);
    first = end;
  }
}

void NameTableWriter::write(NameOutput& output) {
  std::vector<Letter> alphabet = alphabet_.finish();
  records_.reserve(text_bytes_ + names_.size() * (2 + sizeof(Bearer)));
  put_sorted(names_.begin(), names_.end(), 0);
  if (records_.size() > UINT32_MAX) {
    throw Error("The graph's names take more than the 4 GB that one index can hold.");
  }
  names_ = {};
  blocks_ = {};

  NameFile file;
  Spellings spellings = write_spellings(std::move(records_), std::move(alphabet), output, file);
  write_grams(std::move(spellings), output, file);
  output.finish(file);
}

}  // namespace kbqa
