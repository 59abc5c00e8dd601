#include <gtest/gtest.h>
#include <unistd.h>
#include <utf8proc.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <random>
#include <set>

#include "kbqa/error.h"
#include "kbqa/link/linker.h"
#include "kbqa/link/name_table.h"
#include "kbqa/link/name_table_writer.h"

namespace kbqa {
namespace {

namespace fs = std::filesystem;

// clang-format off
const std::vector<std::string> kLabels = {
    "Casablanca (1942 film)", "Casablanca", "姚明_（篮球运动员）", "暴风雨(1979年电影)", "《红楼梦》",
    "孟子、", "New York", "New York City", "York", "J. J. Abrams", "C. S. Lewis", "Barack Obama",
    "Alzheimer's disease", "United Kingdom", "United States of America", "里奥·梅西", "北京邮电大学",
    "血清5'-核苷酸酶（5'-NT）", "test.py", "C++", "C", "痔", "It", "Rocky II", "1998-11-11", "1500",
    "15", "-5", "Fast & Furious", "China", "City", "Isa", "Art", "Oxford University", "Paris, Texas",
    "中华人民共和国", "Michael Jackson", "急性阑尾炎", "Beyoncé", "2001年9月3日", "$"};
// clang-format on

Names in_memory(NamesBuilder builder) {
  return Names().renamed({0}, [&](NodeId, NamesBuilder& out) { out = std::move(builder); });
}

Names labelled(const std::vector<std::string>& labels) {
  NamesBuilder builder;
  for (NodeId node = 0; node < labels.size(); ++node) {
    builder.add(node, labels[node], NameKind::kLabel, 10);
  }
  return in_memory(std::move(builder));
}

// The most plausible mention of the node with that label, as its typed text and its match.
std::optional<std::pair<std::string, Match>> find(const char* question, const std::string& label) {
  static const Names names = labelled(kLabels);
  const Text text = normalize(question);
  std::vector<Mention> mentions = link(names, text);
  std::erase_if(mentions, [&](const Mention& one) { return kLabels[one.node] != label; });
  if (mentions.empty()) return std::nullopt;
  const Mention best = std::ranges::max(mentions, {}, &Mention::plausibility);
  return std::pair(text.typed_text(best.span), best.match);
}

std::string random_name(std::mt19937& random) {
  const char* parts[] = {"ab", "abc", "c", "marble", "marbles", "garden", "北", "京", "大", "学"};
  std::string name;
  for (int i = 1 + random() % 3; i > 0; --i) name += std::string(parts[random() % 10]) + " ";
  return fold(name);
}

class Folder {
 public:
  Folder() { fs::create_directories(path); }
  ~Folder() { fs::remove_all(path); }
  const fs::path path = fs::temp_directory_path() / ("kbqa-names-" + std::to_string(getpid()));
};

TEST(Link, FindsNamesAsPeopleTypeThem) {
  using enum Match;
  const std::tuple<const char*, const char*, const char*, Match> cases[] = {
      {"who directed CASABLANCA?", "Casablanca (1942 film)", "CASABLANCA", kExact},
      {"姚明有多高", "姚明_（篮球运动员）", "姚明", kExact},
      {"暴風雨的導演", "暴风雨(1979年电影)", "暴風雨", kExact},
      {"红楼梦的作者", "《红楼梦》", "红楼梦", kExact},
      {"孟子是哪里人", "孟子、", "孟子", kExact},
      {"where is paris", "Paris, Texas", "paris", kExact},
      {"beyonce's age", "Beyoncé", "beyonce", kExact},
      {"查血清5'-核苷酸酶(5'-NT)吗", "血清5'-核苷酸酶（5'-NT）", "血清5'-核苷酸酶(5'-NT)", kExact},
      {"who wrote test.py?", "test.py", "test.py", kExact},
      {"who made C++?", "C++", "C++", kExact},
      {"who acted in $", "$", "$", kExact},
      {"痔怎么治", "痔", "痔", kExact},
      {"Who wrote It?", "It", "It", kExact},
      {"Ｒｏｃｋｙ Ⅱ的主演", "Rocky II", "Ｒｏｃｋｙ Ⅱ", kExact},
      {"films by jj abrams", "J. J. Abrams", "jj abrams", kVariant},
      {"books by c.s. lewis", "C. S. Lewis", "c.s. lewis", kVariant},
      {"who is in fast and furious", "Fast & Furious", "fast and furious", kVariant},
      {"barack obamas wife", "Barack Obama", "barack obamas", kVariant},
      {"how many cities", "City", "cities", kVariant},
      {"what is alzheimer disease", "Alzheimer's disease", "alzheimer disease", kVariant},
      {"founded on November 11, 1998", "1998-11-11", "November 11, 1998", kVariant},
      {"成立于1998年11月11日", "1998-11-11", "1998年11月11日", kVariant},
      {"born on 2001-09-03", "2001年9月3日", "2001-09-03", kVariant},
      {"what costs 1,500?", "1500", "1,500", kVariant},
      {"价格是一千五百元", "1500", "一千五百元", kVariant},
      {"where was obama born", "Barack Obama", "obama", kPartial},
      {"capital of the uk", "United Kingdom", "uk", kPartial},
      {"states of the U.S.A.", "United States of America", "U.S.A", kPartial},
      {"time zones in the us", "United States of America", "us", kPartial},
      {"what do chinese people speak", "China", "chinese", kPartial},
      {"the university of oxford", "Oxford University", "university of oxford", kPartial},
      {"梅西在哪个队", "里奥·梅西", "梅西", kPartial},
      {"北邮在哪", "北京邮电大学", "北邮", kPartial},
      {"中国的首都", "中华人民共和国", "中国", kPartial},
      {"急性兰尾炎怎么治", "急性阑尾炎", "急性兰尾炎", kPartial},
      {"what causes alzeheimer", "Alzheimer's disease", "alzeheimer", kTypo},
      {"songs by micheal jakson", "Michael Jackson", "micheal jakson", kTypo},
  };
  for (const auto& [question, label, typed, match] : cases) {
    EXPECT_EQ(find(question, label), std::pair(std::string(typed), match)) << question;
  }
}

TEST(Link, LeavesAccidentsOut) {
  const std::pair<const char*, const char*> cases[] = {
      {"which party started", "Art"},
      {"what is a cat", "Isa"},
      {"who made C?", "C++"},
      {"a size of 1.5", "15"},
      {"between 1 5", "15"},
      {"top 5", "-5"},
      {"tell us more", "United States of America"},
      {"born on 1998-11-12", "1998-11-11"},
  };
  for (const auto& [question, label] : cases) EXPECT_FALSE(find(question, label)) << question;
}

TEST(Link, KeepsOverlapsAndNamesakes) {
  for (const char* label : {"New York", "New York City", "York", "City"}) {
    EXPECT_TRUE(find("mayor of new york city", label)) << label;
  }
  EXPECT_TRUE(find("casablanca", "Casablanca") && find("casablanca", "Casablanca (1942 film)"));
}

TEST(Link, EveryTypoOfOneLetterIsFound) {
  const std::string word = "barcelona";
  const Names names = labelled({word});
  for (size_t at = 0; at < word.size(); ++at) {
    std::string swapped = word;
    std::swap(swapped[at], swapped[std::min(at + 1, word.size() - 1)]);
    for (const std::string& typed :
         {std::string(word).erase(at, 1), std::string(word).insert(at, "x"),
          std::string(word).replace(at, 1, "x"), swapped}) {
      EXPECT_EQ(link(names, normalize("where is " + typed)).size(), 1) << typed;
    }
  }
}

TEST(Link, CapsKeepTheBestKnownAndTheMostPlausible) {
  NamesBuilder builder;
  for (NodeId node = 0; node < 100; ++node) {
    builder.add(node, "Springfield (town " + std::to_string(node) + ")", NameKind::kLabel,
                node + 1);
  }
  builder.add(100, "Is", NameKind::kLabel, 1000);
  const Names names = in_memory(std::move(builder));
  const auto nodes = [&](const char* question, LinkOptions options) {
    Nodes found;
    for (const Mention& one : link(names, normalize(question), options)) found.push_back(one.node);
    return found;
  };
  EXPECT_EQ(nodes("where is springfield", {.namesakes = 3}), (Nodes{100, 99, 98, 97}));
  EXPECT_EQ(nodes("where is springfield", {.mentions = 2}), (Nodes{99, 98}));
  // A qualifier in the question reaches past the cap.
  EXPECT_EQ(std::ranges::count(nodes("town 7 springfield", {}), 7), 1);
}

TEST(Link, ExtraNamesComeFirst) {
  const ExtraNames extra({{"The Big Apple", 7}, {"York", 6}});
  const Names names = labelled(kLabels);
  const auto first = [&](const char* question) {
    return link(names, normalize(question), {.extra = &extra}).at(0);
  };
  EXPECT_EQ(first("the big apple").node, 7);
  EXPECT_EQ(first("york").node, 6);
  EXPECT_EQ(first("york").kind, NameKind::kAlias);
}

TEST(Names, AKeyFindsTheSpellingsThatAScanDoes) {
  std::mt19937 random(3);
  const char* parts[] = {"a", "b", "ab", "and", " ", "&", "1", "5", ".", ",", "-", "北", "é", "я"};
  const auto random_text = [&] {
    std::string text;
    for (int i = 1 + random() % 4; i > 0; --i) text += parts[random() % std::size(parts)];
    return fold(text);
  };
  Tokens tokens;
  NameTableWriter writer;
  std::map<std::string, std::set<std::string>, std::less<>> spellings;
  for (NodeId node = 0; node < 2000; ++node) {
    const std::string name = random_text();
    writer.add(name, {node, 1, 0});
    tokens.read(name);
    if (!tokens.key.empty()) spellings[std::string(tokens.key)].insert(name);
  }
  std::string bytes;
  NameOutput output([&](std::string_view more) { bytes += more; });
  writer.write(output);
  const NameTable table(bytes);
  for (int round = 0; round < 2000; ++round) {
    tokens.read(random_text());
    const KeyHash hash(tokens.key);
    std::set<std::string> found;
    if (table.may_have(hash)) {
      table.find(tokens.key, hash, [&](const Spelling& name) { found.emplace(name.text()); });
    }
    ASSERT_EQ(found, spellings[std::string(tokens.key)]) << tokens.key;
  }
}

TEST(Names, EveryCharacterOfALargeAlphabetIsKept) {
  std::vector<std::string> labels;
  for (int32_t code_point = 0x20000; labels.size() < kMediumRanks + 300; ++code_point) {
    uint8_t bytes[4];
    labels.emplace_back(bytes, bytes + utf8proc_encode_char(code_point, bytes));
  }
  const Names names = labelled(labels);
  for (NodeId node = 0; node < labels.size(); ++node) {
    ASSERT_EQ(link(names, normalize(labels[node]), {.fuzzy = false}).at(0).node, node);
  }
}

TEST(Names, AnOverlayLinksAsARebuiltIndexDoes) {
  const Folder folder;
  std::mt19937 random(4);
  for (int round = 0; round < 30; ++round) {
    NamesBuilder base, rebuilt;
    std::pair<std::string, uint32_t> added[14];
    std::unordered_set<NodeId> replaced;
    for (NodeId node = 0; node < 14; ++node) {
      std::string name = random_name(random);
      uint32_t degree = 1 + random() % 9;
      base.add(node, name, NameKind::kLabel, degree);
      if (random() % 3 == 0) {
        replaced.insert(node);
        name = random() % 2 ? random_name(random) : "";
        degree = 1 + random() % 9;
        added[node] = {name, degree};
      }
      rebuilt.add(node, name, NameKind::kLabel, degree);
    }
    base.write(folder.path);
    const Names updated = Names(folder.path).renamed(replaced, [&](NodeId node, NamesBuilder& out) {
      out.add(node, added[node].first, NameKind::kLabel, added[node].second);
    });
    const Names fresh = in_memory(std::move(rebuilt));
    for (int i = 0; i < 30; ++i) {
      const Text text = normalize(random_name(random) + " " + random_name(random));
      const auto read = [&](const Names& names) {
        std::vector<std::tuple<uint32_t, uint32_t, NodeId, Match>> found;
        for (const Mention& one : link(names, text)) {
          found.emplace_back(one.span.begin, one.span.end, one.node, one.match);
        }
        return found;
      };
      ASSERT_EQ(read(updated), read(fresh)) << text.folded;
    }
  }
}

TEST(Names, ManyRenamingsKeepFewOverlaysAndOnlyTheLatestNames) {
  std::mt19937 random(5);
  std::vector<int> versions(12000);
  const auto name_of = [](NodeId node, int version) {
    return "n" + std::to_string(node) + "v" + std::to_string(version);
  };
  size_t added = 0, most_overlays = 0;
  const auto add = [&](NodeId node, NamesBuilder& out) {
    out.add(node, name_of(node, versions[node]), NameKind::kLabel, 1);
    ++added;
  };
  std::unordered_set<NodeId> nodes;
  for (NodeId node = 0; node < versions.size(); ++node) nodes.insert(node);
  Names names = Names().renamed(nodes, add);
  const auto linked = [&](NodeId node, int version) {
    return link(names, normalize(name_of(node, version)), {.fuzzy = false}).size();
  };
  for (int round = 0; round < 30; ++round) {
    nodes.clear();
    while (nodes.size() < 70) nodes.insert(random() % 3000);
    for (const NodeId node : nodes) ++versions[node];
    names = names.renamed(nodes, add);
    most_overlays = std::max(most_overlays, names.overlays().size());
    for (NodeId node = round; node < 3000; node += 30) {
      ASSERT_EQ(linked(node, versions[node]), 1);
      for (int old = 0; old < versions[node]; ++old) ASSERT_EQ(linked(node, old), 0);
    }
  }
  EXPECT_EQ(most_overlays, 3);
  EXPECT_LT(added, 4 * versions.size());
}

TEST(Names, AnEmptyIndexOrQuestionLinksNothing) {
  EXPECT_TRUE(link(labelled({}), normalize("who is 梅西?")).empty());
  for (const char* question : {"", " ", "?!", "'s"}) {
    EXPECT_TRUE(link(labelled(kLabels), normalize(question)).empty());
  }
}

TEST(Names, AMissingOrTruncatedFileIsAnError) {
  const Folder folder;
  EXPECT_THROW(Names{folder.path}, Error);
  NamesBuilder builder;
  builder.add(0, "Casablanca", NameKind::kLabel, 1);
  builder.write(folder.path);
  const fs::path file = folder.path / kNameFileName;
  for (size_t size = fs::file_size(file) - 1; size > 0; size /= 2) {
    fs::resize_file(file, size / 2 == 0 ? 0 : size);
    EXPECT_THROW(Names{folder.path}, Error) << size;
  }
}

TEST(Names, AnAlteredByteIsAnErrorOrChangesNothing) {
  const Folder folder;
  NamesBuilder builder;
  for (NodeId node = 0; node < 9000; ++node) {
    builder.add(node, "room " + std::to_string(node), NameKind::kLabel, 1);
  }
  builder.write(folder.path);
  const auto nodes = [&] {
    Nodes found;
    for (const Mention& one : link(Names(folder.path), normalize("is room 7 by rooom 8123"))) {
      found.push_back(one.node);
    }
    return found;
  };
  const Nodes expected = nodes();
  const fs::path path = folder.path / kNameFileName;
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const auto flip = [&](size_t at) {
    const char byte = file.seekg(at).get();
    file.seekp(at).put(~byte).flush();
  };
  const size_t size = fs::file_size(path);
  int refused = 0;
  for (size_t at = 0; at < size; at += at + 5000 < size ? 4999 : 7) {
    flip(at);
    try {
      ASSERT_EQ(nodes(), expected) << at;
    } catch (const Error&) {
      ++refused;
    }
    flip(at);
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace kbqa
