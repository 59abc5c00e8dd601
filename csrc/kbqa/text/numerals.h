#pragma once

#include "kbqa/text/cursor.h"

namespace kbqa {

// `1,500.25`, `1.5 million`, `20k` or `3亿5000万`.
std::optional<double> take_figures(Cursor& cursor);

// `twenty-five`, `two hundred and five` or `half a million`.
std::optional<double> take_english_number(Cursor& cursor);

// A quick test that rules out nearly every other word.
bool may_start_english_number(std::string_view word);

// `一百五十万`, `两万五` or `三点五亿`.
std::optional<double> take_chinese_number(Cursor& cursor);

// One of 〇 to 九.
std::optional<int> take_chinese_digit(Cursor& cursor);

}  // namespace kbqa
