#include "kbqa/text/dates.h"

#include "kbqa/text/numerals.h"
#include "kbqa/text/short_words.h"

namespace kbqa {
namespace {

using Reading = std::optional<Quantity>;

Quantity period(double first_day, double length) {
  return {.is_date = true, .first_day = first_day, .end_day = first_day + length};
}

Quantity years(int first, int count) { return period(first * 1e4, count * 1e4); }

// A whole month if there is no day.
Reading date(std::optional<int> year, std::optional<int> month, std::optional<int> day) {
  if (!year || !month || month < 1 || month > 12 || (day && (day < 1 || day > 31))) return {};
  return period(*year * 1e4 + *month * 100 + day.value_or(0), day ? 1 : 100);
}

std::optional<int> take_month(Cursor& cursor) {
  for (int month = 0; month < 12; ++month) {
    if (cursor.take(kMonths[month])) return month + 1;
    if (cursor.take(kMonths[month].substr(0, 3)) || (month == 8 && cursor.take("sept"))) {
      cursor.take(".");
      return month + 1;
    }
  }
  return std::nullopt;
}

std::optional<int> take_day(Cursor& cursor) {
  const auto day = cursor.take_digits(1, 2);
  if (day) cursor.take_ordinal_ending();
  return day;
}

void skip_gap(Cursor& cursor) {
  if (!cursor.take(",")) cursor.take("-");
  cursor.take(" ");
  if (cursor.take("of")) cursor.take(" ");
}

// `March 5, 1990`, `5th of March 1990` or `March 1990`.
Reading written_date(Cursor& cursor) {
  auto day = take_day(cursor);
  if (day) skip_gap(cursor);
  const auto month = take_month(cursor);
  if (!month) return {};
  skip_gap(cursor);
  if (!day && (day = take_day(cursor))) skip_gap(cursor);
  return date(cursor.take_digits(4, 4), month, day);
}

// `1990-03-05`, `1990/3/5` or `1990-03`.
Reading year_first(Cursor& cursor) {
  const auto year = cursor.take_digits(4, 4);
  const char separator = cursor.peek();
  if (!year || !(cursor.take("-") || cursor.take("/") || cursor.take("."))) return {};
  const auto month = cursor.take_digits(1, 2);
  if (cursor.peek() != separator || !is_digit(cursor.peek(1))) {
    return separator == '.' ? Reading() : date(year, month, {});
  }
  ++cursor.at;
  return date(year, month, cursor.take_digits(1, 2).value_or(0));
}

// `3/5/1990` is in March, as in the United States, but `25/3/1990` and `5.3.1990` are too.
Reading year_last(Cursor& cursor) {
  const auto first = cursor.take_digits(1, 2);
  const char separator = cursor.peek();
  if (!first || !(cursor.take("-") || cursor.take("/") || cursor.take("."))) return {};
  const auto second = cursor.take_digits(1, 2);
  if (!second || !cursor.take({&separator, 1})) return {};
  const auto year = cursor.take_digits(4, 4);
  return first > 12 || separator == '.' ? date(year, second, first) : date(year, first, second);
}

// A number below 100 and then `suffix`.
std::optional<int> take_counted(Cursor& cursor, std::string_view suffix) {
  Cursor next = cursor;
  next.take(" ");
  std::optional<double> value = next.take_digits(1, 2);
  if (!value) value = take_chinese_number(next);
  next.take(" ");
  if (!value || value >= 100 || !next.take(suffix)) return std::nullopt;
  cursor = next;
  return int(*value);
}

// With no century, 90 is 1990 and 10 is 2010.
int full_year(int year) { return year >= 100 ? year : year + (year < 30 ? 2000 : 1900); }

Reading decade(int first) { return first % 10 == 0 ? years(full_year(first), 10) : Reading(); }

// `1990年`, `一九九〇年三月五日` or `1990年代`.
Reading chinese_date(Cursor& cursor) {
  auto year = cursor.take_digits(4, 4);
  const auto short_year = year ? std::nullopt : cursor.take_digits(2, 2);
  if (short_year) year = full_year(*short_year);
  for (int i = 0, value = 0; !year; ++i) {
    const auto digit = take_chinese_digit(cursor);
    if (!digit) return {};
    value = 10 * value + *digit;
    if (i == 3) year = value;
  }
  cursor.take(" ");
  if (cursor.take("年代")) return short_year ? Reading() : decade(*year);
  if (!cursor.take("年")) return {};
  const auto month = take_counted(cursor, "月");
  if (!month) return short_year ? Reading() : year_quantity(*year);  // `20年` is a length of time.
  auto day = take_counted(cursor, "日");
  if (!day) day = take_counted(cursor, "号");
  return date(year, month, day);
}

// `20世纪`, `20世纪90年代` or `九十年代`.
Reading chinese_era(Cursor& cursor) {
  auto century = take_counted(cursor, "世纪");
  const auto tens = take_counted(cursor, "年代");
  if (!century && tens && cursor.text.find("上世纪") != cursor.text.npos) century = 20;
  if (century < 1) return tens ? decade(*tens) : Reading();
  return tens ? decade(100 * (*century - 1) + *tens) : years(100 * (*century - 1), 100);
}

// `1990s`, `90's` or `19th century`.
Reading english_era(Cursor& cursor) {
  const bool has_article = cursor.before().ends_with("the ") || cursor.before().ends_with('\'');
  const size_t begin = cursor.at;
  const auto value = cursor.take_digits(1, 4);
  if (!value) return {};
  const size_t digits = cursor.at - begin;
  if (cursor.take("s") || cursor.take("'s")) {
    if (digits == 4 && *value % 100 == 0 && value < 2000) return years(*value, 100);
    return digits == 4 || (digits == 2 && has_article) ? decade(*value) : Reading();
  }
  const bool is_century = value > 0 && digits <= 2 && cursor.take_ordinal_ending() &&
                          (cursor.take(" century") || cursor.take("-century"));
  return is_century ? years(100 * (*value - 1), 100) : Reading();
}

}  // namespace

Quantity year_quantity(int year) {
  Quantity quantity = years(year, 1);
  quantity.is_number = true;
  quantity.number = year;
  return quantity;
}

bool may_start_date(std::string_view word) {
  static constexpr auto kWords =
      ShortWords(kMonths) + ShortWords("jan feb mar apr jun jul aug sep sept oct nov dec ");
  return kWords.contains(word);
}

std::optional<Quantity> take_date(Cursor& cursor) {
  for (const auto read :
       {written_date, year_first, year_last, chinese_date, chinese_era, english_era}) {
    Cursor next = cursor;
    if (const Reading reading = read(next)) {
      cursor = next;
      return reading;
    }
    if (is_ascii_letter(cursor.peek())) break;  // Only the first form starts with a word.
  }
  return std::nullopt;
}

}  // namespace kbqa
