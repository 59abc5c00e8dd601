#include "kbqa/text/quantity.h"

#include <algorithm>

#include "kbqa/text/dates.h"
#include "kbqa/text/numerals.h"

namespace kbqa {
namespace {

// Where one starts another, the longer comes first.
// clang-format off
constexpr std::string_view kUnits[] = {
    "%", "percent", "per cent", "°c", "°f", "°", "degrees", "kg", "kilograms", "kilos", "grams",
    "g", "mg", "lbs", "lb", "pounds", "tons", "tonnes", "oz", "km2", "km/h", "km", "kilometers",
    "kilometres", "m2", "m", "meters", "metres", "cm", "mm", "miles", "mph", "feet", "ft", "inches",
    "square kilometers", "square kilometres", "square miles", "square meters", "square metres",
    "square feet", "sq km", "sq mi", "acres", "hectares", "liters", "litres", "ml", "dollars", "usd",
    "euros", "eur", "yuan", "rmb", "years", "months", "days", "hours", "minutes", "mins", "min",
    "seconds", "kb", "mb", "gb", "tb", "hz", "mhz", "ghz", "kw", "mw", "watts", "mah", "hp", "kcal",
    "calories", "平方公里", "平方千米", "平方米", "平米", "公里", "千米", "厘米", "毫米", "米", "英里",
    "英尺", "英寸", "公顷", "亩", "千克", "公斤", "毫克", "克", "斤", "吨", "磅", "毫升", "升", "千瓦",
    "千卡", "摄氏度", "度", "美元", "欧元", "英镑", "日元", "港元", "元", "块钱", "块", "岁", "小时",
    "分钟", "秒", "天"};
constexpr std::string_view kMeasureWords[] = {
    "个", "位", "名", "人", "部", "本", "家", "座", "条", "种", "次", "项", "款", "首", "所", "件",
    "年", "集", "届", "层", "倍", "门", "支", "只", "辆", "台", "篇", "场", "枚", "以上", "以下", "以内"};
constexpr std::string_view kBeforeNumbers[] = {"于", "超过", "不到", "不足", "至少", "至多", "最少",
                                               "最多", "达到", "前", "第", "分之", "负"};
constexpr std::string_view kBeforeArticles[] = {
    "哪", "那", "这", "每", "同", "唯", "某", "之", "统", "是", "which ", "the ", "this ", "that ",
    "no ", "any ", "each ", "what ", "est "};
constexpr std::string_view kCurrencySigns[] = {"$", "€", "£", "¥"};
// clang-format on

bool follows(const Cursor& cursor, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return cursor.before().ends_with(word); });
}

bool take_minus(Cursor& cursor) {
  // After a number or a word, a dash is a range or a hyphen.
  const char last = cursor.at > 0 ? cursor.text[cursor.at - 1] : ' ';
  const bool is_sign = !is_digit(last) && !is_ascii_letter(last) &&
                       !(last == ' ' && cursor.at > 1 && is_digit(cursor.text[cursor.at - 2])) &&
                       !cursor.before().ends_with("年") && !cursor.before().ends_with("万");
  return (is_sign && cursor.take("-")) || cursor.take("负") || cursor.take("零下");
}

std::optional<Quantity> take_number(Cursor& cursor) {
  const Cursor start = cursor;
  const bool is_ordinal = cursor.take("第");
  const bool is_negative = take_minus(cursor);
  if (!cursor.take("百分之")) cursor.take_any(kCurrencySigns);
  const Cursor first = cursor;
  const bool in_figures = is_digit(cursor.peek()), in_english = is_ascii_letter(cursor.peek());
  const auto value = in_figures   ? take_figures(cursor)
                     : in_english ? take_english_number(cursor)
                                  : take_chinese_number(cursor);
  if (!value) return std::nullopt;

  Quantity quantity{.is_number = true, .number = is_negative ? -*value : *value};
  const size_t end = cursor.at;
  quantity.is_ordinal = is_ordinal || (in_figures && cursor.take_ordinal_ending());
  Cursor unit = cursor;
  unit.take(" ");
  if (const size_t begin = unit.at; !quantity.is_ordinal && unit.take_any(kUnits)) {
    quantity.unit = {uint32_t(begin), uint32_t(unit.at)};
    cursor = unit;
  }

  if (in_figures) {
    if (is_ascii_letter(cursor.peek())) return std::nullopt;  // A code, such as `3d`.
    const bool is_year = cursor.at == start.at + 4 && Cursor(start).take_digits(4, 4) &&
                         value >= 1000 && value < 3000;
    return is_year ? year_quantity(int(*value)) : quantity;
  }
  // `one` and 一 are also a pronoun and an article.
  if (value == 1 && follows(first, kBeforeArticles)) return std::nullopt;
  if (in_english) return quantity;
  // Chinese numerals are also parts of words (三国, 万科, 一共), so they need a sign of counting.
  Cursor second = first;
  const bool is_compound = take_chinese_digit(second) && end > second.at;
  const bool counts = quantity.unit.size() > 0 || Cursor(cursor).take_any(kMeasureWords) ||
                      follows(first, kBeforeNumbers) || is_compound;
  return counts ? std::optional(quantity) : std::nullopt;
}

// `word` is the run of letters that starts with `first`, if that is one.
bool can_start(char32_t first, std::string_view word) {
  // clang-format off
  switch (first) {
    case U'零': case U'〇': case U'一': case U'二': case U'两': case U'三': case U'四': case U'五':
    case U'六': case U'七': case U'八': case U'九': case U'十': case U'百': case U'千': case U'万':
    case U'亿': case U'第': case U'负': case U'€': case U'£': case U'¥': case '$': case '-':
      return true;
  }
  // clang-format on
  if (!is_ascii_letter(first)) return is_digit(first);
  return may_start_english_number(word) || may_start_date(word);
}

}  // namespace

std::vector<Quantity> find_quantities(const Text& text) {
  std::vector<Quantity> found;
  for (Cursor cursor{text.folded}; cursor.at < text.folded.size();) {
    const size_t begin = cursor.at;
    size_t next = begin;
    const char32_t first = next_code_point(cursor.text, next);
    while (is_ascii_letter(first) && is_ascii_letter(text.folded[next])) ++next;
    if (can_start(first, cursor.text.substr(begin, next - begin))) {
      std::optional<Quantity> quantity = take_date(cursor);
      if (quantity || (quantity = take_number(cursor))) {
        quantity->span = {uint32_t(begin), uint32_t(cursor.at)};
        found.push_back(*quantity);
        continue;
      }
    }
    // Nothing starts inside a word or a code.
    cursor.at = next;
    const auto is_alphanumeric = [](char byte) { return is_digit(byte) || is_ascii_letter(byte); };
    while (is_alphanumeric(cursor.text[begin]) && is_alphanumeric(cursor.peek())) ++cursor.at;
  }
  return found;
}

}  // namespace kbqa
