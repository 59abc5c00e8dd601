#include "kbqa/text/language.h"

#include <algorithm>

#include "kbqa/text/short_words.h"

namespace kbqa {
namespace {

constexpr ShortWords kOpeners(
    "what whats who whom whose which when where why how is are was were do does did has have can "
    "list name show tell give find ");
constexpr ShortWords kChineseInterrogatives("谁 什 哪 吗 呢 啥 怎 几 ");
constexpr ShortWords kChineseConnectives("的 是 有 在 和 ");
constexpr ShortWords kFunctionWords =
    kOpeners + kChineseInterrogatives + kChineseConnectives +
    ShortWords(
        "a about after all also am an and any as at be been before being by could during each for "
        "from had he her him his i if in into it its many me most much my no not of on or other "
        "our "
        "s same she should so some than that the their them there these they this those to too us "
        "we will with would you your 么 啊 呀 吧 了 与 这 那 个 些 你 我 请 ");

}  // namespace

bool is_function_word(std::string_view word) {
  return word.size() < 8 && kFunctionWords.contains(word);
}

// Weighs the grammar of each language and not its share of the text, since a long name in the
// other language can outweigh the rest.
Language detect_language(const Text& text) {
  const std::string_view folded = text.folded;
  if (std::ranges::all_of(folded, [](char byte) { return uint8_t(byte) < 0xE3; })) {
    return Language::kEnglish;
  }
  if (!has_han(folded)) return Language::kEnglish;
  if (std::ranges::none_of(folded, is_ascii_letter)) return Language::kChinese;
  int english = 0, chinese = 0, lowercase_words = 0;
  bool has_words = false, in_title = false, asks = false;
  char32_t previous = ' ';
  for (size_t at = 0; at < folded.size();) {
    const size_t begin = at;
    const char32_t code_point = next_code_point(folded, at);
    if (code_point == U'《' || code_point == U'》') in_title = code_point == U'《';
    if (is_han(code_point) && !in_title) {
      const std::string_view character = folded.substr(begin, at - begin);
      asks |=
          kChineseInterrogatives.contains(character) || (previous == U'多' && code_point == U'少');
      // Chinese sets no space between a foreign name and the next word.
      const bool joined = previous != ' ' && previous != '"' && !is_han(previous);
      if (joined) chinese += 2;
      if (kChineseConnectives.contains(character)) chinese += joined ? 4 : 1;
    } else if (is_ascii_letter(code_point) && !in_title) {
      while (at < folded.size() && is_ascii_letter(folded[at])) ++at;
      const std::string_view word = folded.substr(begin, at - begin);
      has_words = true;
      if (is_han(previous)) chinese += 2;
      if (begin == 0 && kOpeners.contains(word)) english += 4;
      if (!text.capital[begin]) lowercase_words += is_function_word(word) ? 2 : 1;
    }
    previous = code_point;
  }
  english += std::min(lowercase_words, 4);
  chinese += 1 + 3 * asks;
  return !has_words || chinese > english ? Language::kChinese : Language::kEnglish;
}

}  // namespace kbqa
