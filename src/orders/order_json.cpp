#include "orders/order_json.h"

#include "orders/field_count.h"
#include "orders/limits.h"

namespace orderbase {
namespace {

void write_ref(json::Writer& out, const std::optional<std::string>& ref) {
  if (ref) {
    out.key("ref").string(*ref);
  } else {
    out.key("ref").null();
  }
}

void write_detail(json::Writer& out, std::string_view detail) {
  out.key("detail").raw(detail.empty() ? "{}" : detail);
}

void write_refunds(json::Writer& out, const std::vector<Refund>& refunds) {
  out.key("refunds").begin_array();
  for (const Refund& refund : refunds) {
    write_ref(out.begin_object(), refund.ref);
    out.key("amount").decimal(refund.amount).key("at").time(refund.at).end_object();
  }
  out.end_array();
}

void write_history(json::Writer& out, const std::vector<Version>& history) {
  out.key("history").begin_array();
  std::uint64_t number = 0;
  for (const Version& version : history) {
    out.begin_object().key("version").number(++number).key("at").time(version.at);
    out.key("status").string(version.status).key("settled").decimal(version.settled).end_object();
  }
  out.end_array();
}

// A byte of text takes at most six in JSON. An item's keys and two amounts take under 192.
std::size_t content_size_bound(const Order& order) {
  return order.detail.size() + 6 * order.items.packed_bytes() + 192 * order.items.size() + 32;
}

}  // namespace

void write_item_list(json::Writer& out, const Items& items) {
  out.begin_array();
  for (const Item& item : items) {
    out.begin_object();
    if (item.sku) out.key("sku").string(*item.sku);
    if (item.name) out.key("name").string(*item.name);
    if (item.quantity) out.key("quantity").decimal(*item.quantity);
    if (item.price) out.key("price").decimal(*item.price);
    if (!item.detail.empty()) write_detail(out, item.detail);
    out.end_object();
  }
  out.end_array();
}

void write_order(json::Writer& out, const Order& order) {
  write_order_members(out.begin_object(), order);
  out.end_object();
}

static_assert(kFieldsOf<Order> == 19, "write a new field, and count it in json_size_bound()");

void write_order_members(json::Writer& out, const Order& order) {
  out.key("id").id(order.id);
  write_ref(out, order.ref);
  out.key("buyer").string(order.buyer);
  out.key("seller").string(order.seller);
  out.key("type").string(order.type);
  out.key("symbol").string(order.symbol);
  out.key("amount").decimal(order.amount);
  out.key("status").string(order.status());
  out.key("settled").decimal(order.settled());
  out.key("refunded").decimal(order.refunded);
  write_refunds(out, order.refunds);
  write_item_list(out.key("items"), order.items);
  write_detail(out, order.detail);
  out.key("created_at").time(order.created_at);
  out.key("updated_at").time(order.updated_at());
  out.key("version").number(order.version());
  write_history(out, order.history);
}

static_assert(kFieldsOf<CreateOrder> == 14, "write a new field, or a client would drop it");

void write_create(json::Writer& out, const CreateOrder& create) {
  out.begin_object();
  if (create.ref) out.key("ref").string(*create.ref);
  out.key("buyer").string(create.buyer);
  out.key("seller").string(create.seller);
  if (create.type) out.key("type").string(*create.type);
  out.key("symbol").string(create.symbol);
  out.key("amount").decimal(create.amount);
  if (create.status) out.key("status").string(*create.status);
  if (create.refunded) out.key("refunded").decimal(*create.refunded);
  if (create.items) write_item_list(out.key("items"), *create.items);
  if (create.detail) write_detail(out, *create.detail);
  if (create.created_at) out.key("created_at").time(*create.created_at);
  if (create.updated_at) out.key("updated_at").time(*create.updated_at);
  if (create.require_funds) out.key("require_funds").boolean(true);
  out.end_object();
}

std::size_t json_size_bound(const Order& order) {
  // A byte of a name takes at most two in JSON; keys, times and amounts are in the constants.
  std::size_t bound = 448 + content_size_bound(order);
  bound += 2 * (order.buyer.size() + order.seller.size() + order.type.size() + order.symbol.size() +
                order.status().size() + (order.ref ? order.ref->size() : 0));
  for (const Version& version : order.history) bound += 160 + 2 * version.status.size();
  for (const Refund& refund : order.refunds)
    bound += 128 + (refund.ref ? 2 * refund.ref->size() : 0);
  if (bound <= kMaxPageBytes / kMaxPageSize) return bound;

  std::string text;
  json::Writer out(text);
  write_order(out, order);
  return text.size();
}

bool content_fits(const Order& order, std::size_t max_bytes) {
  if (content_size_bound(order) <= max_bytes) return true;
  std::string items;
  json::Writer out(items);
  write_item_list(out.key("items"), order.items);
  return items.size() + order.detail.size() <= max_bytes;
}

}  // namespace orderbase
