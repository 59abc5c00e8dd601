#pragma once

#include <string>
#include <string_view>

namespace kbqa {

// Whether it is an absolute IRI by RFC 3987, as SPARQL stores demand.
bool is_valid_iri(std::string_view text);
bool has_scheme(std::string_view text);

// Gives a valid IRI path for any text.
std::string percent_encode(std::string_view text);
// Leaves the text as it is if its escapes aren't UTF-8.
std::string percent_decode(std::string_view text);

// Whether the text is a path, rather than a name that a dump put in angle brackets (`<AC/DC>`).
bool is_path(std::string_view iri);
// What follows a path's last `/` or `#`, or a name's whole text.
std::string_view last_part(std::string_view iri);

}  // namespace kbqa
