#include "store/embedded/index/index.h"

#include "store/embedded/index/entries.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

// Bounds the log that a restart replays, since large orders fill it much faster than the memtable.
constexpr std::size_t kMaxUnflushedBytes = std::size_t{256} << 20;

std::string varint_bytes(std::uint64_t value) {
  std::string bytes;
  ByteWriter(bytes).varint(value);
  return bytes;
}

}  // namespace

Index::Index(kv::Database& db, const Dictionaries& dictionaries, const IndexSettings& settings)
    : dictionaries_(dictionaries),
      settings_(settings),
      tables_(db, settings.generation, settings.memtable_bytes),
      opened_at_(read_checkpoint(tables_.pending())),
      trees_(tables_, settings.tree, opened_at_.next_node_id),
      end_(opened_at_.position) {}

Index::Checkpoint Index::read_checkpoint(const TablesView& tables) {
  const std::string bytes = tables.read(Table::kParties, kCheckpointKey);
  if (bytes.empty()) return {};
  ByteReader in(bytes);
  return {in.varint(), in.varint()};
}

void Index::apply(const Record& record, std::string_view known_ref_key) {
  const Order& order = record.order;
  if (record.previous || record.is_restored)
    tables_.put(Table::kPointers, pointer_key(order.id), varint_bytes(record.position));
  if (!record.previous && order.ref) {
    add_ref(order.id, known_ref_key.empty()
                          ? ref_key(settings_.ref_seed, *order.ref, order.buyer, order.seller)
                          : known_ref_key);
  }
  RecordEntries(record, dictionaries_)
      .for_each_run(
          run_, [this](const std::string& root, std::string_view run) { trees_.add(root, run); });
  unflushed_bytes_ += record.weight();
}

void Index::add_ref(OrderId id, std::string_view key) {
  const std::string value = varint_bytes(id);
  tables_.append(Table::kRefs, key, value);
  tables_.append(Table::kRefGroups, key.substr(0, kRefPrefixBytes), value);
}

std::uint64_t Index::catch_up(const LogView& log, const std::stop_token& stop,
                              const std::function<void(std::string_view)>& on_new_ref) {
  std::uint64_t created = 0;
  log.scan(end_, [&](const Record& record) {
    if (stop.stop_requested()) throw Stopped();
    const Order& order = record.order;
    std::string key;
    if (on_new_ref && !record.previous && order.ref) {
      key = ref_key(settings_.ref_seed, *order.ref, order.buyer, order.seller);
      on_new_ref(key);
    }
    apply(record, key);
    created += record.previous ? 0 : 1;
    set_end(record.position + 1);
    tables_.forget_savepoints();
    if (is_due_for_flush()) start_flush();
    return true;
  });
  set_end(log.end());
  return created;
}

bool Index::is_due_for_flush(bool idle) const {
  return tables_.memtable_bytes() >= settings_.memtable_bytes / (idle ? 4 : 1) ||
         unflushed_bytes_ >= kMaxUnflushedBytes;
}

std::shared_future<StoredTables> Index::start_flush() {
  tables_.put(Table::kParties, kCheckpointKey,
              varint_bytes(end_) + varint_bytes(trees_.next_node_id()));
  unflushed_bytes_ = 0;
  return tables_.start_flush(settings_.memtable_bytes);
}

}  // namespace orderbase::embedded
