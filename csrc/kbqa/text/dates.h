#pragma once

#include "kbqa/text/cursor.h"
#include "kbqa/text/quantity.h"

namespace kbqa {

inline constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                               "may",       "june",     "july",     "august",
                                               "september", "october",  "november", "december"};

// A day, a month, a decade, a century, or a year with 年. It leaves the span empty.
std::optional<Quantity> take_date(Cursor& cursor);

// A quick test that rules out nearly every other word.
bool may_start_date(std::string_view word);

// A year, which is also a number.
Quantity year_quantity(int year);

}  // namespace kbqa
