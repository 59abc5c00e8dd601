#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

// What the core and the networks agree on. A change here needs a new model format version.
namespace kbqa {

inline constexpr size_t kMaxCharacters = 500;
inline constexpr size_t kMaxWords = 96;
inline constexpr size_t kMaxTokens = 160;

inline constexpr int kMaxSteps = 3;
inline constexpr int kMaxConditions = 2;
inline constexpr int kMaxRanks = 2;

// The nodes and edges of the question graph. The heads fill each slot from the question alone,
// and each part of a candidate query is scored against one slot.
enum Slot : uint8_t {
  kStepSlot = 0,
  kConditionSlot = kStepSlot + kMaxSteps,
  kRankSlot = kConditionSlot + kMaxConditions,
  kClassSlot = kRankSlot + kMaxRanks,  // At the start, and after each step.
  kCountedSlot = kClassSlot + kMaxSteps + 1,
  kAnswerClassSlot,
  kLastRelationSlot,
  kRangeSlot,  // What the last step leads to. Its features are that range's vector.
  kItemSlots,  // Those above hold relations and classes.
  kTopicSlot = kItemSlots,
  kValueSlot,
  kCoverageSlot = kValueSlot + kMaxConditions,
  kShapeSlot,
  kSlots,
};

inline constexpr size_t kVectorWidth = 128;
inline constexpr size_t kVariants = 2;  // A relation's direction, or an ordering's.
inline constexpr size_t kChannels = 4;  // Ways in which a part can touch a word.
inline constexpr size_t kFeatures = 48;

using Features = std::array<float, kFeatures>;

// A count as a feature. Past `most` it stops growing, or a hub far larger than any that training
// saw would outweigh every word of the question.
inline float magnitude(float count, float most, float scale) {
  return std::log(std::min(count, most)) / scale;
}

// Features of a relation or a class.
namespace item {
enum Feature {
  kBias,
  kInverse,
  kThroughCvt,
  kMeaningFound,  // The share of its name that the question's free words match.
  kSpellingFound,
  kWholeNameFound,
  kBetterHalfFound,
  kContextFound,
  kNewlyCovered,  // How much of the question it is the first to explain.
  kNameLength,
  kCommonness,
  kFanOut,
  kToEntity,
  kToText,
  kToNumber,
  kToDay,
  kDistance,  // From the topic to the words that it matches.
  kAfterTopic,
  kFurtherOut,  // Than the words of the step before.
  kRepeats,
  kUndoes,
  kNegated,
  kUpward,  // The highest, or greater than.
  kLaterDay,
  kCounted,
  kEquals,
  kInclusive,
  kRange,
  kAgainstEntity,
  kOnCvt,
  kHasValue,
  kAlias,
  kTypeRelation,
  kSummed,
  kChangesNothing,
  kLeavesNothing,
  kAvoidsTopic,
  kReturnsToTopic,
  kIdentity,
  kAbsent,
  kFitInTurn,  // With the words that come next, reading outwards from the topic.
  kSkipped,    // Words passed over to reach those.
  kNoWordsLeft,
  kInverseMeaning,  // A name that is read backwards describes the topic, and not the answer.
  kInverseSpelling,
  kNamesSource,  // The other way round, for a name such as `capital of`.
  kWorstWord,    // The fit of the word of its name that the question matches least.
};
static_assert(kWorstWord < kFeatures);
}  // namespace item

// Features of a span that is read as an entity or a number.
namespace anchor {
enum Feature {
  kBias,
  kBare,
  kAlias,
  kLiteral,
  kVariant,
  kPartial,
  kTypo,
  kSimilarity,
  kPopularity,
  kBestKnown,
  kLessKnown,
  kRarity,
  kLength,
  kNested,
  kCapitalized,
  kLowerAmongCapitals,
  kQuoted,
  kQualifierSpelling,
  kQualifierMeaning,
  kAllNamesakes,
  kNumber,
  kDay,
  kSchemaWord,
  kSplitsWord,
  kShareOfQuestion,
  kOneCharacter,
  kSecondChoice,
  kAfterTopic,
  kBesideTopic,
  kInexactWhereExact,
  kPlausibility,
  kOrdinal,
};
}  // namespace anchor

// Features of a whole candidate and its answers.
namespace whole {
enum Feature {
  kBias,
  kSize,
  kSingle,
  kSampled,
  kEntities,
  kNumbers,
  kDays,
  kTexts,
  kEmpty,
  kHoldsTopic,
  kOnlyTopic,
  kNamedInQuestion,
  kUnexplained,
  kMostUnexplained,
  kUnusedName,
  kUnusedNumber,
  kPopularity,
  kCountsNumbers,
  kHoldsUnusedName,
};
}  // namespace whole

// The forms that a query uses. Their weights are log odds, which also tell the search what to try.
enum Shape {
  kStep1,
  kStep2,
  kStep3,
  kClassStart,
  kEdgeStart,
  kHas,
  kEither,
  kLacks,
  kCompare,
  kDuring,
  kRank,
  kRankCount,
  kTop,
  kCount,
  kSum,
  kAverage,
  kAsk,
  kBetween,
  kTwoConditions,
  kTwoRanks,
  kShapes,
};

inline constexpr std::array<const char*, kShapes> kShapeNames = {
    "step1", "step2",   "step3",  "class_start", "edge_start",     "has",      "either",
    "lacks", "compare", "during", "rank",        "rank_count",     "top",      "count",
    "sum",   "average", "ask",    "between",     "two_conditions", "two_ranks"};

using Shapes = uint32_t;
constexpr Shapes bit(int shape) { return Shapes{1} << shape; }

// What the encoder is told about each token beside its id.
enum Flag : int32_t {
  kContinuesWord = 1,
  kInName = 2,  // In a name that the graph has, and that no longer one contains.
  kStartsName = 4,
  kInNearName = 8,
  kCapital = 16,
  kInQuantity = 32,
  kInSchema = 64,
  kFlagValues = 128,
};
// Above the flags come two digits in this base: the place of the token's phrase, counted outwards
// from the main name and then back from the last phrase. Both are 0 outside a phrase.
inline constexpr int kPlaces = 6;

// The heads' output for one question. The same layout holds their gradient.
struct Heads {
  float* vectors;  // [kItemSlots, kVariants, kVectorWidth], or null.
  float* weights;  // [kSlots, kFeatures]
  float* tokens;   // [tokens, kSlots, kChannels], the first token included.
  // Scales for the terms from `vectors` and `tokens`. kbqa_server/model.py gives the reason.
  float vector_emphasis = 1, word_emphasis = 1;
};

}  // namespace kbqa
