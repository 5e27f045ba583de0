#include "kv/commit_log.h"

#include <algorithm>

#include <rocksdb/write_batch.h>

#include "base/bytes.h"
#include "kv/impl.h"
#include "kv/status.h"

namespace orderbase::kv {
namespace {

constexpr std::uint8_t kHasValue = 0x80;

class ChangeEncoder final : public rocksdb::WriteBatch::Handler {
 public:
  ChangeEncoder(DatabaseImpl& impl, std::string& out) : impl_(impl), out_(out) {}

  rocksdb::Status PutCF(std::uint32_t family, const rocksdb::Slice& key,
                        const rocksdb::Slice& value) override {
    return add(family, key, value.ToStringView());
  }

  rocksdb::Status DeleteCF(std::uint32_t family, const rocksdb::Slice& key) override {
    return add(family, key, std::nullopt);
  }

 private:
  rocksdb::Status add(std::uint32_t family, const rocksdb::Slice& key,
                      std::optional<std::string_view> value) {
    if (family != family_) name_ = impl_.name_of_family(family);
    family_ = family;
    const std::string_view name = std::string_view(name_).substr(name_.find('/') + 1);
    encode_change(out_, {usage_of(name_), name, key.ToStringView(), value});
    return rocksdb::Status::OK();
  }

  DatabaseImpl& impl_;
  std::string& out_;
  std::optional<std::uint32_t> family_;
  std::string name_;
};

}  // namespace

WriteBatch::WriteBatch(std::size_t expected_bytes)
    : changes_(std::make_unique<rocksdb::WriteBatch>(expected_bytes)) {}
WriteBatch::~WriteBatch() = default;

void WriteBatch::put(const Family& family, std::string_view key, std::string_view value) {
  check(changes_->Put(family.get(), key, value));
}

void WriteBatch::erase(const Family& family, std::string_view key) {
  check(changes_->Delete(family.get(), key));
}

void encode_change(std::string& bytes, const Change& change) {
  ByteWriter out(bytes);
  out.byte(static_cast<std::uint8_t>(change.usage) | (change.value ? kHasValue : 0));
  out.sized(change.family);
  out.sized(change.key);
  if (change.value) out.sized(*change.value);
}

std::vector<Change> decode_changes(std::string_view bytes) {
  std::vector<Change> changes;
  for (ByteReader in(bytes); !in.at_end();) {
    const std::uint8_t flags = in.byte();
    const auto usage = static_cast<Usage>(flags & ~kHasValue);
    if (usage > Usage::kSequential) throw MalformedBytes("a change is not to primary data");
    Change& change = changes.emplace_back(Change{usage, in.sized(), in.sized()});
    if ((flags & kHasValue) != 0) change.value = in.sized();
  }
  return changes;
}

std::string Database::encode(const WriteBatch& batch) const {
  const std::size_t size = batch.changes_->GetDataSize();
  std::string bytes;
  bytes.reserve(size + std::size_t{16} * batch.changes_->Count());
  ChangeEncoder encoder(*impl_, bytes);
  check(batch.changes_->Iterate(&encoder));
  return bytes;
}

}  // namespace orderbase::kv
