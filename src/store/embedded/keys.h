#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/text.h"
#include "orders/order.h"

// Every column family and key that the store writes. docs/storage.md describes their values.
namespace orderbase::embedded {

inline std::string fixed_key(std::string_view prefix, std::uint64_t number, int width = 8) {
  std::string key(prefix);
  ByteWriter(key).fixed(number, width);
  return key;
}

// The family for the store's small values: everything but closed pages and the index.
inline constexpr std::string_view kStateFamily = "orders";
inline constexpr std::string_view kFormatKey = "format";
inline constexpr std::string_view kRefSeedKey = "ref seed";
inline constexpr std::string_view kEpochsKey = "epochs";
inline constexpr std::string_view kGenerationKey = "generation";
inline constexpr std::string_view kOpenPageKey = "open page";
inline constexpr std::string_view kVerifiedKey = "verified";
inline constexpr std::string_view kPolicyKey = "policy";
inline constexpr std::string_view kReplicaKey = "replica";
inline constexpr std::string_view kMetaPrefix = "meta/";

inline constexpr std::string_view kSkipPrefix = "skip";
inline constexpr std::string_view kErasingPrefix = "erasing";
inline constexpr std::string_view kErasedPrefix = "erased";

inline std::string meta_key(std::string_view key) {
  return std::string(kMetaPrefix).append(key);
}

inline std::string dictionary_prefix(std::size_t dictionary) {
  return fixed_key("phrases", dictionary, 1);
}

inline std::string dictionary_key(std::size_t dictionary, std::uint32_t first_entry) {
  return fixed_key(dictionary_prefix(dictionary), first_entry, 4);
}

// The family of the log's closed pages.
inline constexpr std::string_view kLogFamily = "log";

inline std::string page_key(std::uint64_t number) {
  return fixed_key("", number);
}

// The family of the receipts of batches. `day` counts from the Unix epoch.
inline constexpr std::string_view kReceiptFamily = "receipts";

inline std::string receipt_key(std::uint64_t day, std::string_view ref) {
  return fixed_key("", day, 4).append(ref);
}

// The tables of the index. Each generation of a table is a family, named like "refs.1".
enum class Table : std::uint8_t {
  kRefs,       // ref_key: the ids of the orders that have it
  kPointers,   // pointer_key: the position of an updated or restored order's latest version
  kParties,    // the roots, node_key and overflow_key of all trees; and kCheckpointKey
  kRefGroups,  // memtable only: ids by ref_prefix, since a memtable cannot scan kRefs
};

inline constexpr std::size_t kStoredTables = 3;

inline std::string family_name(Table table, std::uint64_t generation) {
  const char* name = table == Table::kRefs       ? "refs."
                     : table == Table::kPointers ? "pointers."
                                                 : "parties.";
  return name + std::to_string(generation);
}

// Hashes can collide, so a reader must compare the order that it finds with the ref.
inline constexpr int kRefPrefixBytes = 5;

inline std::string ref_prefix(std::uint64_t seed, std::string_view ref) {
  return fixed_key("", hash_of(ref, seed), kRefPrefixBytes);
}

inline std::string ref_key(std::uint64_t seed, std::string_view ref, std::string_view buyer,
                           std::string_view seller) {
  constexpr int kPartyBits = 64 - 8 * kRefPrefixBytes;
  const std::uint64_t parties = hash_of(seller, hash_of(buyer, seed)) % (1U << kPartyBits);
  return fixed_key("", hash_of(ref, seed) << kPartyBits | parties);
}

inline std::string pointer_key(OrderId id) {
  return fixed_key("", id);
}

inline constexpr std::string_view kCheckpointKey = "c";

// The key of a tree's root is one letter for its kind, and then the tree's name.
inline constexpr std::string_view kRootPrefix = "p";
inline constexpr std::string_view kTagRootPrefix = "t";
inline constexpr std::string_view kExpiryRootKey = "e";

inline std::string_view tree_name(std::string_view root) {
  return root.substr(1);
}

inline std::string root_key(std::string_view party) {
  return std::string(kRootPrefix).append(party);
}

inline std::string tag_root_key(std::string_view tag) {
  return std::string(kTagRootPrefix).append(tag);
}

// The root of a party's tree while it is being rebuilt.
inline std::string draft_root_key(std::string_view party) {
  return std::string("d").append(party);
}

// The hash of the tree's name keeps its nodes together, and stops a damaged node id from reaching
// another tree. Node ids are unique across all trees.
inline std::string node_key(std::string_view tree, std::uint64_t node_id) {
  return fixed_key(fixed_key("n", hash_of(tree), 4), node_id);
}

inline std::string overflow_key(std::string_view tree, std::uint64_t node_id) {
  return fixed_key(fixed_key("a", hash_of(tree), 4), node_id);
}

}  // namespace orderbase::embedded
