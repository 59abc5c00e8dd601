#include "kbqa/search/wording.h"

#include <algorithm>

namespace kbqa {
namespace {

// A name of more words than this is a description, and matching all of it would only cost time.
constexpr size_t kMaxNameWords = 12;
constexpr size_t kSmallSchema = 150;  // In names of relations.

}  // namespace

Wording::Wording(const Schema& schema, const Lexicon& lexicon, std::vector<float> vectors,
                 Phrases extra_phrases)
    : schema_(schema),
      lexicon_(lexicon),
      vectors_(std::move(vectors)),
      extra_phrases_(std::move(extra_phrases)),
      entries_(new Entry[schema.items.size()]) {
  std::vector<std::string> relations;
  for (ItemId item = 0; item < schema.items.size(); ++item) {
    if (schema.items[item].role == Role::kClass) classes_.push_back(item);
    for (const std::string& name : names(item)) {
      name_hashes_.insert(std::hash<std::string>{}(name));
      if (schema.items[item].role == Role::kFact) relations.push_back(name);
    }
  }
  if (relations.size() > kSmallSchema) return;
  std::string text;
  for (const std::string& name : relations) text += name + " ";
  vocabulary_ = lexicon.read(std::move(text));
}

float Wording::best_fit(const Phrase& phrase, size_t word) const {
  std::vector<float> cosines(vocabulary_.words.size());
  vocabulary_.cosines(phrase, word, cosines.data());
  return cosines.empty() ? 0 : likeness(std::ranges::max(cosines));
}

std::vector<std::string> Wording::names(ItemId item) const {
  std::vector<std::string> names = schema_.items[item].names;
  if (const auto extra = extra_phrases_.find(item); extra != extra_phrases_.end()) {
    names.insert(names.end(), extra->second.begin(), extra->second.end());
  }
  for (std::string& name : names) {
    std::ranges::replace(name, '_', ' ');
    name = fold(name);
  }
  return names;
}

const ItemWording& Wording::words(ItemId item) const {
  Entry& entry = entries_[item];
  std::call_once(entry.made, [&] {
    const auto read = [&](std::string folded) {
      Phrase phrase = lexicon_.read(std::move(folded));
      phrase.words.resize(std::min(phrase.words.size(), kMaxNameWords));
      return phrase;
    };
    for (std::string& name : names(item)) entry.wording.names.push_back(read(std::move(name)));
    entry.wording.context = read(fold(schema_.items[item].context));
  });
  return entry.wording;
}

bool Wording::is_name(std::string_view folded) const {
  const auto known = [&](std::string_view text) {
    return name_hashes_.contains(std::hash<std::string_view>{}(text));
  };
  return known(folded) || (folded.ends_with('s') && known(folded.substr(0, folded.size() - 1)));
}

}  // namespace kbqa
