#include "backoffice/terms.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "backoffice/words.h"
#include "base/text.h"

namespace orderbase::backoffice {
namespace {

// The value seeds the hash of that field's names.
enum class TermField : std::uint8_t {
  kBuyer,
  kSeller,
  kRef,
  kType,
  kSymbol,
  kStatus,
  kSku,
  kLongText,
  kTag
};

// More trigrams of a long text would cost more to look up than they rule out.
constexpr std::size_t kMaxTrigrams = 24;
// So would more names for one field. Each term holds a page of every segment of the index.
constexpr std::size_t kMaxNames = 16;

// The trigrams of a longer text would take tens of megabytes to index, so every search reads it.
constexpr std::size_t kMaxIndexedBytes = std::size_t{64} << 10;

// It starts with a character that folding removes, so that no word's prefix finds it.
void append_name_term(std::string& terms, TermField field, std::string_view name) {
  constexpr std::string_view kSoftHyphen = "\u00ad";
  constexpr std::string_view kDigits = "0123456789abcdefghijklmnopqrstuv";
  constexpr int kHashDigits = 8;
  terms.append(kSoftHyphen);
  std::uint64_t hash = hash_of(name, static_cast<std::uint64_t>(field));
  for (int i = 0; i < kHashDigits; ++i, hash /= kDigits.size())
    terms.push_back(kDigits[hash % kDigits.size()]);
}

std::size_t after_character(std::string_view word, std::size_t start) {
  std::size_t end = std::min(start + 1, word.size());
  while (end < word.size() && (word[end] & 0xc0) == 0x80) ++end;
  return end;
}

// Visits the trigram that starts at each character. The last two are shorter.
template <typename Visit>
void for_each_trigram(std::string_view word, Visit visit) {
  for (std::size_t start = 0; start < word.size(); start = after_character(word, start)) {
    const std::size_t third = after_character(word, after_character(word, start));
    visit(word.substr(start, after_character(word, third) - start), third < word.size());
  }
}

std::string in_quotes(std::string_view term) {
  std::string text = "\"";
  for (const char byte : term) text.append(byte == '"' ? 2 : 1, byte);
  return text + '"';
}

std::string name_query(TermField field, std::string_view name) {
  std::string term;
  append_name_term(term, field, name);
  return in_quotes(term);
}

// FTS5 looks a prefix up by merging the lists of all its terms in memory. So the lists are first
// counted side by side, which takes none, and only the shortest are looked up, as far as they fit.
std::vector<std::string> prefix_queries(const Snapshot& snapshot,
                                        const std::set<std::string_view>& prefixes) {
  constexpr std::size_t kBytesPerPosting =
      32;  // in buffers that double, for a prefilter's two halves
  constexpr std::size_t kPostingsPerOrder = 16;  // cost about as much as reading one
  std::map<std::string_view, sql::Statement> lists;
  for (const std::string_view prefix : prefixes) {
    sql::Statement postings = snapshot.db.prepare(
        "SELECT NULL FROM postings WHERE term >= CAST(? AS TEXT) AND term <= CAST(? AS TEXT)");
    postings.with(prefix, std::string(prefix) + '\xff');
    lists.emplace(prefix, std::move(postings));
  }
  std::vector<std::string> queries;
  std::size_t room = snapshot.memory_bytes / kBytesPerPosting;
  for (std::size_t counted = 0; counted < room && !lists.empty(); ++counted) {
    for (auto list = lists.begin(); list != lists.end() && counted < room;) {
      if (list->second.step()) {
        ++list;
        continue;
      }
      queries.push_back(in_quotes(list->first) + '*');
      room = std::min(room - counted, counted * kPostingsPerOrder);
      list = lists.erase(list);
    }
  }
  return queries;
}

// A word of one or two characters is the start of some trigram. It may be of very many, so it is
// looked up only if no longer word is. Of a longer one, trigrams that overlap rule out little more.
std::vector<std::string> text_queries(const Snapshot& snapshot, std::string_view text) {
  std::vector<std::string> whole;
  std::set<std::string_view> starts;
  const std::string words = folded_words(text);
  for_each_word(words, [&](std::string_view word) {
    const char* covered = word.begin();
    for_each_trigram(word, [&](std::string_view trigram, bool is_whole) {
      if (is_whole && (trigram.begin() == covered || trigram.end() == word.end())) {
        whole.push_back(in_quotes(trigram));
        covered = trigram.end();
      }
      if (!is_whole && trigram.size() == word.size()) starts.insert(trigram);
    });
  });
  if (whole.empty()) return prefix_queries(snapshot, starts);
  whole.resize(std::min(whole.size(), kMaxTrigrams));
  return whole;
}

}  // namespace

std::string terms_of(const Order& order) {
  std::string terms;
  const auto add_name = [&terms](TermField field, std::string_view name) {
    append_name_term(terms, field, name);
    terms.push_back(' ');
  };
  add_name(TermField::kBuyer, order.buyer);
  add_name(TermField::kSeller, order.seller);
  if (order.ref) add_name(TermField::kRef, *order.ref);
  add_name(TermField::kType, order.type);
  add_name(TermField::kSymbol, order.symbol);
  add_name(TermField::kStatus, order.status());
  for (const std::string& tag : order.tags) add_name(TermField::kTag, tag);
  for (const Item& item : order.items) {
    if (item.sku) add_name(TermField::kSku, *item.sku);
  }
  const std::string words = folded_words(order);
  if (words.size() > kMaxIndexedBytes) {
    add_name(TermField::kLongText, "");
    return terms;
  }
  for_each_word(words, [&terms](std::string_view word) {
    for_each_trigram(word, [&terms](std::string_view trigram, bool /*is_whole*/) {
      terms.append(trigram).push_back(' ');
    });
  });
  return terms;
}

std::string terms_query(const Snapshot& snapshot, const Filter& filter) {
  std::vector<std::string> all;
  if (const std::vector<std::string> trigrams = text_queries(snapshot, filter.text);
      !trigrams.empty()) {
    all.push_back(fmt::format("(({}) OR {})", fmt::join(trigrams, " AND "),
                              name_query(TermField::kLongText, "")));
  }
  const auto add_name = [&all](TermField field, const std::optional<std::string>& name) {
    if (name) all.push_back(name_query(field, *name));
  };
  const auto add_any_of = [&all](TermField field, const std::vector<std::string>& names) {
    if (names.size() > kMaxNames) return;
    std::vector<std::string> any;
    any.reserve(names.size());
    for (const std::string& name : names) any.push_back(name_query(field, name));
    if (!any.empty()) all.push_back(fmt::format("({})", fmt::join(any, " OR ")));
  };
  add_name(TermField::kBuyer, filter.buyer);
  add_name(TermField::kSeller, filter.seller);
  add_name(TermField::kRef, filter.ref);
  add_name(TermField::kTag, filter.tag);
  add_name(TermField::kSku, filter.sku);
  add_any_of(TermField::kType, filter.types);
  add_any_of(TermField::kSymbol, filter.symbols);
  add_any_of(TermField::kStatus, filter.statuses);
  if (filter.party) {
    all.push_back(fmt::format("({} OR {})", name_query(TermField::kBuyer, *filter.party),
                              name_query(TermField::kSeller, *filter.party)));
  }
  return fmt::to_string(fmt::join(all, " AND "));
}

}  // namespace orderbase::backoffice
