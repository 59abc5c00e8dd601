#include "kbqa/link/gram_writer.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "kbqa/error.h"
#include "kbqa/link/grams.h"
#include "kbqa/link/spelling.h"

namespace kbqa {
namespace {

// Longer texts are found only whole: they are descriptions, and would crowd the names out.
constexpr size_t kMostPieces = 32, kMostLiteralPieces = 12;
constexpr size_t kPartitions = 256;  // By a gram's highest byte.

struct Entry {
  Gram gram;
  uint32_t offset;
};

// The record at offsets[i], without its size. It starts to fetch one that comes later.
std::string_view body_at(const Spellings& spellings, size_t i) {
  const auto& [records, alphabet, offsets] = spellings;
  __builtin_prefetch(records.data() + offsets[std::min(i + 8, offsets.size() - 1)]);
  const char* at = records.data() + offsets[i];
  return packed::take_text(at);
}

// Puts the offsets of the best known and shortest first.
void sort_by_priority(Spellings& spellings) {
  std::vector<uint64_t> keyed(spellings.offsets.size());
  for (size_t i = 0; i < keyed.size(); ++i) {
    const Spelling spelling(body_at(spellings, i), spellings.alphabet.data());
    const Bearer best = *spelling.bearers().take();
    const float weight = NameKind(best.kind) == NameKind::kLiteral ? 0.5f : 1.0f;
    // Positive floats sort as their bits do.
    const float priority = weight * (best.degree + 1.0f) / spelling.text().size();
    keyed[i] = uint64_t(~std::bit_cast<uint32_t>(priority)) << 32 | i;
  }
  std::ranges::sort(keyed);
  for (uint64_t& key : keyed) key = spellings.offsets[uint32_t(key)];
  std::ranges::copy(keyed, spellings.offsets.begin());
}

bool is_literal(Bearers bearers) {
  while (const auto bearer = bearers.take()) {
    if (NameKind(bearer->kind) != NameKind::kLiteral) return false;
  }
  return true;
}

// The offset of the letter that is `bytes` into the text of a record.
uint32_t offset_within(const Spellings& spellings, const char* text, size_t bytes) {
  while (bytes > 0) bytes -= spellings.alphabet[take_rank(text)].size;
  return text - spellings.records.data();
}

// Calls emit(gram, offset) for every gram of the spellings.
template <typename Emit>
void for_each_gram(const Spellings& spellings, Emit emit) {
  const std::vector<uint32_t>& order = spellings.offsets;
  Tokens tokens;
  std::vector<Piece> pieces;
  std::vector<Gram> grams;
  // Words that have their spelling grams. One that is evicted is listed twice, which is harmless.
  std::vector<Gram> seen(std::bit_ceil(2 * order.size() + 256));
  for (size_t i = 0; i < order.size(); ++i) {
    const std::string_view body = body_at(spellings, i);
    const Spelling spelling(body, spellings.alphabet.data());
    tokens.read(spelling.text());
    read_pieces(tokens, pieces);
    const bool is_numeric = std::ranges::all_of(
        pieces, [](const Piece& piece) { return piece.type == Token::kNumber; });
    const size_t most = is_literal(spelling.bearers()) ? kMostLiteralPieces : kMostPieces;
    if (is_numeric || pieces.size() > most) continue;

    grams.clear();
    name_grams(pieces, grams);
    for (const Gram gram : grams) emit(gram, order[i]);
    for (const Piece& piece : pieces) {
      if (piece.type != Token::kWord || !is_correctable(piece.text)) continue;
      const Gram word = word_gram(piece.stem + piece.text.size());
      if (std::exchange(seen[word & (seen.size() - 1)], word) == word) continue;
      grams.clear();
      spelling_grams(piece.text, grams);
      const uint32_t offset = offset_within(spellings, body.data(), piece.span.begin);
      for (const Gram gram : grams) emit(gram, offset);
    }
  }
}

// Sorts one partition by gram. It is stable, so that each gram's names keep their priority.
void sort_partition(std::vector<Entry>& entries) {
  if (entries.size() < 256) {
    std::ranges::stable_sort(entries, {}, &Entry::gram);
    return;
  }
  std::vector<Entry> sorted(entries.size());
  for (const int shift : {0, 12}) {
    std::vector<size_t> starts(4097);
    for (const Entry& entry : entries) ++starts[(entry.gram >> shift & 4095) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Entry& entry : entries) sorted[starts[entry.gram >> shift & 4095]++] = entry;
    entries.swap(sorted);
  }
}

}  // namespace

void write_grams(Spellings spellings, NameOutput& output, NameFile& file) {
  sort_by_priority(spellings);
  const size_t count = spellings.offsets.size();
  // From 16 bits on, a bucket and a check together tell any two grams apart.
  file.gram_bits = std::max<int>(std::bit_width(count), count < 256 ? 8 : 16);
  std::vector<uint32_t> buckets((size_t(1) << file.gram_bits) + 1);
  // A large graph's grams are made several times over, to hold only a part of them at once.
  const size_t passes = std::min<size_t>(std::bit_ceil(count / 5'000'000 + 1), 4);
  const size_t width = kPartitions / passes;
  uint64_t total = 0;
  std::vector<Posting> postings;
  for (size_t pass = 0; pass < passes; ++pass) {
    std::vector<std::vector<Entry>> partitions(width);
    for_each_gram(spellings, [&](Gram gram, uint32_t offset) {
      const size_t partition = (gram >> 24) - pass * width;
      if (partition < width) partitions[partition].push_back({gram, offset});
    });
    for (std::vector<Entry>& partition : partitions) {
      std::vector<Entry> entries = std::move(partition);
      sort_partition(entries);
      postings.clear();
      for (size_t i = 0, listed = 0; i < entries.size(); ++i) {
        const auto [gram, offset] = entries[i];
        if (i == 0 || gram != entries[i - 1].gram) listed = 0;
        if (listed == kNamesPerGram || (listed > 0 && offset == entries[i - 1].offset)) continue;
        ++listed;
        postings.push_back({uint16_t(gram), offset});
        ++buckets[(gram >> (32 - file.gram_bits)) + 1];
      }
      output.append(postings);
      total += postings.size();
    }
  }
  if (total > UINT32_MAX) throw Error("The graph has more names than one index can hold.");
  file.postings = output.end_section();
  std::partial_sum(buckets.begin(), buckets.end(), buckets.begin());
  file.gram_buckets = output.section(buckets);
}

}  // namespace kbqa
