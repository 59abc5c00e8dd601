#include "kbqa/text/numerals.h"

#include <charconv>
#include <cmath>
#include <string>

#include "kbqa/text/short_words.h"

namespace kbqa {
namespace {

constexpr std::string_view kSmall[] = {"zero",    "one",     "two",       "three",    "four",
                                       "five",    "six",     "seven",     "eight",    "nine",
                                       "ten",     "eleven",  "twelve",    "thirteen", "fourteen",
                                       "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"};
constexpr std::string_view kTens[] = {"twenty", "thirty",  "forty",  "fifty",
                                      "sixty",  "seventy", "eighty", "ninety"};
constexpr std::string_view kScales[] = {"dozen",   "hundred", "thousand",
                                        "million", "billion", "trillion"};
constexpr double kScaleValues[] = {12, 1e2, 1e3, 1e6, 1e9, 1e12};
constexpr std::string_view kChineseDigits[] = {"零", "一", "二", "三", "四",
                                               "五", "六", "七", "八", "九"};
constexpr std::string_view kChineseScales[] = {"十", "百", "千", "万", "亿"};
constexpr double kChineseScaleValues[] = {10, 1e2, 1e3, 1e4, 1e8};
constexpr std::string_view kKiloUnits[] = {"千米", "千克", "千瓦", "千卡", "千帕", "千焦"};

// Rounds away the binary error of a product, so that `1.1 million` equals 1100000.
double scaled(double value, double scale) {
  const double product = value * scale, whole = std::round(product);
  return std::abs(product - whole) < 1e-14 * whole ? whole : product;
}

std::optional<double> take_decimal(Cursor& cursor) {
  std::string digits;
  const auto take_run = [&] {
    while (is_digit(cursor.peek())) digits += cursor.text[cursor.at++];
  };
  take_run();
  if (digits.empty()) return std::nullopt;
  for (Cursor group = cursor; group.take(",") && group.take_digits(3, 3); group = cursor) {
    ++cursor.at;
    take_run();
  }
  if (cursor.peek() == '.' && is_digit(cursor.peek(1))) {
    digits += cursor.text[cursor.at++];
    take_run();
  }
  double value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

std::optional<double> take_english_scale(Cursor& cursor) {
  Cursor next = cursor;
  next.take(" ");
  const auto scale = next.take_any(kScales);
  if (!scale) return std::nullopt;
  cursor = next;
  return kScaleValues[*scale];
}

std::optional<double> take_below_hundred(Cursor& cursor) {
  const auto tens = cursor.take_any(kTens);
  if (!tens) return cursor.take_any(kSmall);
  Cursor next = cursor;
  const auto ones = next.take("-") || next.take(" ") ? next.take_any(std::span(kSmall, 10)) : 0;
  if (ones > 0) cursor = next;
  return 10 * (*tens + 2) + ones.value_or(0);
}

std::optional<double> take_chinese_decimal(Cursor& cursor) {
  const auto digit = take_chinese_digit(cursor);
  return digit ? std::optional<double>(*digit) : take_decimal(cursor);
}

// The digits after 点.
double take_chinese_fraction(Cursor& cursor, double whole) {
  Cursor next = cursor;
  if (!next.take("点")) return whole;
  double scale = 1;
  while (const auto digit = take_chinese_digit(next)) {
    whole = 10 * whole + *digit;
    scale *= 10;
    cursor = next;
  }
  return whole / scale;
}

// Reads on from a first digit or figure, through 十, 百, 千, 万 and 亿.
double take_chinese_scales(Cursor& cursor, double first) {
  double large = 0, small = 0, last_scale = 1;
  std::optional<double> pending = first;
  for (bool is_bare_digit = false;;) {
    if (Cursor next = cursor; next.take("点") && take_chinese_digit(next)) {
      pending = take_chinese_fraction(cursor, small + pending.value_or(0));
      small = 0;
      is_bare_digit = false;
    }
    // After a figure, 千米 is a unit.
    const bool is_unit = cursor.at > 0 && is_digit(cursor.text[cursor.at - 1]) &&
                         Cursor(cursor).take_any(kKiloUnits);
    const auto index = is_unit ? std::nullopt : cursor.take_any(kChineseScales);
    if (!index) {
      // The last digit of 两万五 counts thousands.
      return large + small + pending.value_or(0) * (is_bare_digit ? last_scale / 10 : 1);
    }
    last_scale = kChineseScaleValues[*index];
    if (last_scale < 1e4) {
      small += scaled(pending.value_or(1), last_scale);
    } else {
      small += pending.value_or(0);
      large = large < last_scale ? scaled(large + small, last_scale)
                                 : large + scaled(small, last_scale);
      small = 0;
    }
    // 多 and 余 say only that the number was rounded down: 三十多万.
    if (Cursor next = cursor;
        (next.take("多") || next.take("余")) && (next.take("万") || next.take("亿"))) {
      cursor.at += std::string_view("多").size();
    }
    const bool skips = cursor.take("零");
    const size_t begin = cursor.at;
    pending = take_chinese_decimal(cursor);
    is_bare_digit = pending && !skips && *pending < 10 && cursor.at - begin <= 3;
  }
}

}  // namespace

std::optional<int> take_chinese_digit(Cursor& cursor) {
  if (cursor.take("〇")) return 0;
  if (cursor.take("两")) return 2;
  return cursor.take_any(kChineseDigits);
}

std::optional<double> take_figures(Cursor& cursor) {
  const bool is_money = cursor.before().ends_with('$') || cursor.before().ends_with("€") ||
                        cursor.before().ends_with("£");
  auto value = take_decimal(cursor);
  if (!value) return std::nullopt;
  if (cursor.take("k")) return scaled(*value, 1e3);
  if (cursor.take("mn") || (is_money && cursor.take("m"))) return scaled(*value, 1e6);
  if (cursor.take("bn") || (is_money && cursor.take("b"))) return scaled(*value, 1e9);
  while (const auto scale = take_english_scale(cursor)) value = scaled(*value, *scale);
  if (Cursor next = cursor; next.take(" ") || next.take("多") || next.take("余")) {
    if (Cursor scale = next; scale.take("万") || scale.take("亿")) cursor = next;
  }
  return Cursor(cursor).take("点") ? value : take_chinese_scales(cursor, *value);
}

bool may_start_english_number(std::string_view word) {
  static constexpr auto kWords = ShortWords(kSmall) + ShortWords(kTens) + ShortWords("a half ");
  return kWords.contains(word);
}

std::optional<double> take_english_number(Cursor& cursor) {
  std::optional<double> group = take_below_hundred(cursor);
  if (!group) {
    Cursor next = cursor;
    group = next.take("half a") ? 0.5 : next.take("a") ? 1 : 0;
    if (Cursor scale = next; group == 0 || !take_english_scale(scale)) return std::nullopt;
    cursor = next;
  }
  double total = 0;
  while (const auto scale = take_english_scale(cursor)) {
    *group *= *scale;
    if (*scale > 100) {
      total += *group;
      group = 0;
    }
    Cursor next = cursor;
    if (!next.take(" ")) break;
    if (next.take("and")) next.take(" ");
    if (const auto more = take_below_hundred(next)) {
      *group += *more;
      cursor = next;
    }
  }
  return total + *group;
}

std::optional<double> take_chinese_number(Cursor& cursor) {
  if (const auto digit = take_chinese_digit(cursor)) return take_chinese_scales(cursor, *digit);
  if (Cursor(cursor).take_any(kChineseScales)) return take_chinese_scales(cursor, 1);
  return std::nullopt;
}

}  // namespace kbqa
