#include "kbqa/search/overlap.h"

#include <cmath>
#include <cstring>

namespace kbqa {
namespace {

constexpr float kContextWeight = 0.6f;

// `directed` and `director` share a stem; `directed` and `diet` don't.
float shared_stem(std::string_view a, std::string_view b) {
  if (a == b) return 1;
  const size_t shared = std::ranges::mismatch(a, b).in1 - a.begin();
  const size_t shorter = std::min(a.size(), b.size()), longer = std::max(a.size(), b.size());
  if (shared < 3 || (shared == 3 && shorter > 4) || shared + 3 < shorter) return 0;
  return std::sqrt(float(shared) / longer);
}

float shared_characters(std::string_view a, std::string_view b) {
  size_t shared = 0;
  for (size_t at = 0; at + kHanBytes <= a.size(); at += kHanBytes) {
    for (size_t other = 0; other + kHanBytes <= b.size(); other += kHanBytes) {
      if (std::memcmp(a.data() + at, b.data() + other, kHanBytes) != 0) continue;
      shared += kHanBytes;
      break;
    }
  }
  return std::min(1.f, float(shared) / a.size());
}

}  // namespace

template <class T>
T* Overlap::allocate(size_t count) {
  T* values = std::pmr::polymorphic_allocator<T>(&arena_).allocate(count);
  std::uninitialized_value_construct_n(values, count);
  return values;
}

const float* Overlap::compare(const Phrase& name, size_t word) {
  const Word& theirs = name.words[word];
  const float*& known = words_[theirs.hash];
  if (known) return known;
  const Phrase& phrase = question_.phrase;
  const size_t n = question_.word_count();
  float *cosine = allocate<float>(4 * n), *shared = cosine + n, *spelt = shared + n;
  float* fit = spelt + n;
  phrase.cosines(name, word, cosine);
  const std::string_view b = name.view(theirs);
  for (size_t w = 0; w < n; ++w) {
    if (!(theirs.letters & phrase.words[w].letters)) continue;
    const std::string_view a = phrase.view(phrase.words[w]);
    if (theirs.han && phrase.words[w].han) {
      shared[w] = shared_characters(b, a);
      if (shared[w]) spelt[w] = shared_characters(a, b);
    } else if (a[0] == b[0] && !theirs.han) {
      shared[w] = spelt[w] = shared_stem(a, b);
    }
    if (a == b) cosine[w] = 1;
  }
  for (size_t w = 0; w < n; ++w) {
    cosine[w] = std::max(cosine[w], 0.f);
    fit[w] = std::max(likeness(cosine[w]), spelt[w]);
  }
  return known = cosine;
}

Overlap::NameMatch Overlap::match(const Phrase& name) {
  const size_t n = question_.word_count();
  const auto weight = [](const Word& word) { return 0.1f + word.rarity; };
  float total = 0;
  for (const Word& word : name.words) total += weight(word);
  WordMatch* matches = allocate<WordMatch>(name.words.size());
  for (size_t i = 0; i < name.words.size(); ++i) {
    const float* rows = compare(name, i);
    matches[i] = {rows, rows + n, rows + 2 * n, rows + 3 * n, weight(name.words[i]) / total};
  }
  return {matches, name.words.size()};
}

const Overlap::ItemMatch& Overlap::match(ItemId item) {
  const ItemMatch*& known = items_[item];
  if (known) return *known;
  const ItemWording& wording = question_.domain.wording().words(item);
  const size_t n = question_.word_count();
  float *profile = allocate<float>(2 * kChannels * n), *backward = profile + kChannels * n;
  const auto add = [&](NameMatch name, float weight) {
    for (size_t w = 0; w < n && !name.empty(); ++w) {
      float cosine = 0, spelt = 0, fit = 0;
      for (const WordMatch& word : name) {
        cosine = std::max(cosine, word.cosine[w]);
        spelt = std::min(1.f, spelt + word.spelt[w]);
        fit = std::max({fit, word.fit[w], spelt});
      }
      profile[kCosine * n + w] = std::max(profile[kCosine * n + w], weight * cosine);
      profile[kSpelt * n + w] = std::max(profile[kSpelt * n + w], weight * spelt);
      profile[kFit * n + w] = std::max(profile[kFit * n + w], weight * fit);
    }
    return name;
  };
  NameMatch* names = allocate<NameMatch>(wording.names.size());
  for (size_t i = 0; i < wording.names.size(); ++i) names[i] = add(match(wording.names[i]), 1);
  std::copy_n(profile + kFit * n, n, backward + kBackwardFit * n);
  const NameMatch context = add(match(wording.context), kContextWeight);
  std::copy_n(profile, kBackwardFit * n, backward);
  known =
      &(*allocate<ItemMatch>(1) = {{names, wording.names.size()}, context, {profile, backward}});
  return *known;
}

const float* Overlap::range_profile(Edge edge) {
  const float*& known = ranges_[edge];
  if (known) return known;
  const size_t n = question_.word_count();
  float* profile = allocate<float>(kChannels * n);
  question_.phrase.cosines(question_.domain.ranges().of(edge), 0, profile);
  std::transform(profile, profile + n, profile + 3 * n, likeness);
  // A relation's name describes its objects, and its context describes its subjects.
  const ItemMatch& relation = match(relation_of(edge));
  float *objects = profile + n, *subjects = objects + n;
  if (is_inverse(edge)) std::swap(objects, subjects);
  std::copy_n(relation.profiles[1] + kBackwardFit * n, n, objects);
  for (const WordMatch& word : relation.context) {
    for (size_t w = 0; w < n; ++w) subjects[w] = std::max(subjects[w], word.fit[w]);
  }
  return known = profile;
}

Alignment Overlap::measure(NameMatch name, const float* used) const {
  Alignment found;
  for (const WordMatch& word : name) {
    float cosine = 0, shared = 0;
    for (size_t w = 0; w < question_.word_count(); ++w) {
      cosine = std::max(cosine, word.cosine[w] * (1 - used[w]));
      shared += word.shared[w] * (1 - used[w]);
    }
    found.worst_word = std::min(found.worst_word, std::max(cosine, shared));
    found.meaning += word.weight * cosine;
    found.spelling += word.weight * std::min(shared, 1.f);
  }
  return found;
}

Alignment Overlap::consume(NameMatch name, int near, Profile& cover) const {
  float* used = cover[kUsed];
  Alignment found = measure(name, used);
  const int n = question_.word_count();
  const auto use = [&](int w, float amount) {
    amount = std::min(amount, 1 - used[w]);
    found.newly_covered += amount * question_.phrase.words[w].rarity;
    used[w] += amount;
  };
  float strongest = 0;
  for (const WordMatch& word : name) {
    int best = -1;
    float best_fit = 0.05f;
    for (int w = 0; w < n; ++w) {
      const float fit = word.fit[w] * (1 - used[w]) - 1e-3f * std::abs(w - near);
      if (fit > best_fit) best = w, best_fit = fit;
      cover[kTouched][w] = std::max(cover[kTouched][w], word.fit[w]);
    }
    if (best < 0) continue;
    use(best, word.fit[best]);
    // The question may divide a Chinese word otherwise than the name does.
    for (int w : {best - 1, best + 1}) {
      if (w >= 0 && w < n && word.shared[best] < 1) use(w, word.spelt[w]);
    }
    if (best_fit * word.weight > strongest) strongest = best_fit * word.weight, found.word = best;
  }
  return found;
}

Alignment Overlap::align(const Phrase& name, int near, Profile& cover) {
  return consume(match(name), near, cover);
}

Alignment Overlap::align(ItemId item, int near, Profile& cover) {
  const auto names = match(item).names;
  const auto fit = [&](NameMatch name) {
    const Alignment found = measure(name, cover[kUsed]);
    return found.meaning + found.spelling;
  };
  const size_t best = std::ranges::max_element(names, {}, fit) - names.begin();
  Alignment found = consume(names[best], near, cover);
  // Those come after the graph's own names.
  found.corrected =
      best >= question_.domain.schema().items[item].names.size() && found.spelling > 0.99f;
  return found;
}

float Overlap::context_found(ItemId item, const Profile& cover) {
  return measure(match(item).context, cover[kAnchored]).meaning;
}

}  // namespace kbqa
