#pragma once

#include <cstddef>
#include <utility>

#include "store/sharded/engine.h"

namespace orderbase::sharded {

// All the rows of a range, read `scan.limit` at a time.
class RowCursor {
 public:
  RowCursor(Session& session, const Scan& scan) : RowCursor(session, scan, session.read(scan)) {}
  // For a caller that has read the first page along with something else.
  RowCursor(Session& session, Scan scan, Rows first_page)
      : session_(&session), scan_(std::move(scan)), page_(std::move(first_page)) {}

  // Null at the end. It is valid until the next call.
  const Row* next() {
    if (next_ == scan_.limit) {
      const Row& last = page_.back();
      (scan_.is_descending ? scan_.range.to : scan_.range.from) = excluding(
          {last.begin() + scan_.range.prefix.size(), last.begin() + scan_.table->key_size});
      page_ = session_->read(scan_);
      next_ = 0;
    }
    return next_ < page_.size() ? &page_[next_++] : nullptr;
  }

 private:
  Session* session_;
  Scan scan_;
  Rows page_;
  std::size_t next_ = 0;
};

}  // namespace orderbase::sharded
