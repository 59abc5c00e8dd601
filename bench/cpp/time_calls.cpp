// Prints the milliseconds of one call for each line of its input, after a pass to warm up:
// time_calls INDEX BUNDLE ask|link|expand
#include <kbqa/answerer.h>

#include <chrono>
#include <iostream>

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const kbqa::Answerer answerer(arguments[1], arguments[2]);
  const std::string method = arguments[3];
  const auto call = [&](const std::string& text) {
    if (method == "ask") answerer.ask(text, {.min_confidence = 0});
    if (method == "link") answerer.link(text);
    if (method == "expand") answerer.expand(text);
  };
  std::vector<std::string> lines;
  for (std::string line; std::getline(std::cin, line);) call(lines.emplace_back(line));
  for (const std::string& line : lines) {
    const auto start = std::chrono::steady_clock::now();
    call(line);
    const auto taken = std::chrono::steady_clock::now() - start;
    std::cout << std::chrono::duration<double, std::milli>(taken).count() << '\n';
  }
}
