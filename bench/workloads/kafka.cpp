#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "client/client.h"
#include "json/document.h"
#include "json/fields.h"
#include "kafka/consumer.h"
#include "kafka/producer.h"
#include "orders/command_json.h"
#include "system/host.h"
#include "workloads/measures.h"
#include "workloads/workloads.h"

namespace orderbase::bench {
namespace {

enum KafkaSeries : std::uint8_t { kBacklog = 14, kBesidePublishing };  // used by no other workload

struct Broker {
  ScratchFolder folder;
  std::string address;
  std::unique_ptr<Process> process;

  static Result<Broker> start(const std::filesystem::path& scratch) {
    Broker broker{TRY(ScratchFolder::create_in(scratch))};
    const std::string port = std::to_string(TRY(free_port()));
    const std::string ports = port + "," + std::to_string(TRY(free_port()));
    broker.address = "127.0.0.1:" + port;
    broker.process = TRY(Process::start({{KAFKA_BROKER, "kafka", ports}, broker.folder.path()}));
    TRY(broker.process->wait_until([&] {
      return broker.process->output().find("Kafka Server started") != std::string::npos;
    }));
    return broker;
  }
};

Result<> fill_topic(const WorkloadContext& context, const Broker& broker, const Orders& orders,
                    std::uint64_t count) {
  constexpr std::uint64_t kAtOnce = 10'000;
  kafka::Producer producer = TRY(kafka::Producer::open({broker.address}, "orders"));
  for (std::uint64_t first = 0; first < count; first += kAtOnce) {
    const CreateBatch batch = orders.batch(first, std::min(kAtOnce, count - first));
    std::vector<kafka::Outgoing> messages;
    for (const CreateOrder& order : batch.orders) {
      json::Writer out(messages.emplace_back().value.emplace());
      write_create(out, order);
    }
    TRY(producer.send(messages, {[] { return Result<>(); }, [](auto, auto&) { return false; }}));
    context.checker.record_sent(batch);
  }
  return {};
}

// Restarts the server with a topic. Returns the messages a second until it has handled `least` of
// them and has no lag.
Result<double> message_rate(const WorkloadContext& context, const Broker& broker, const char* flag,
                            const char* topic, std::uint64_t least) {
  TRY(context.backend.use_flags({"--kafka", broker.address, flag, topic}));
  const auto started = std::chrono::steady_clock::now();
  const auto server = TRY(client::Client::connect(context.backend.url()));
  for (; !interrupted(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    const auto system = TRY(json::Document::parse(TRY(server->get({"internal", "system"}))));
    const json::Value state = *TRY(json::member(system.root(), "kafka")).begin();
    if (TRY(json::count_member(state, "set_aside")) > 0) return failure("a message was set aside");
    const std::uint64_t moved = TRY(json::count_member(state, "messages"));
    const Seconds elapsed = std::chrono::steady_clock::now() - started;
    if (moved >= least && json::count_member(state, "lag_ms").value_or(0) == 0)
      return static_cast<double>(moved) / elapsed.count();
    if (elapsed > std::chrono::minutes(20)) return failure("the messages do not move");
  }
  return failure("interrupted");
}

}  // namespace

Result<Measurement> drain_backlog(const WorkloadContext& context) {
  const Broker broker = TRY(Broker::start(context.scratch));
  const Orders orders(kBacklog, Orders::kDefaultShare);
  const std::uint64_t count = context.checker.stored_ids().size() / 5 * 2;
  TRY(fill_topic(context, broker, orders, count));
  const double rate = TRY(message_rate(context, broker, "--kafka-in", "orders", count));
  TRY(context.checker.check_accounts_of(orders.at(0)));
  TRY(context.checker.check_accounts_of(orders.at(count - 1)));
  TRY(context.backend.use_flags({}));
  return Measurement{rate};
}

Result<Measurement> publishing_lag(const WorkloadContext& context) {
  const Broker broker = TRY(Broker::start(context.scratch));
  const double rate = TRY(
      message_rate(context, broker, "--kafka-out", "changes", context.checker.stored_ids().size()));
  const auto side = kafka::ClientRole::kConsumer;
  const kafka::Topic topic = TRY(kafka::Topic::open({broker.address}, side, "changes"));
  kafka::Offsets ends;
  for (const auto& [partition, extent] : TRY(topic.ranges())) ends[partition] = extent.end;
  const auto reader =
      TRY(kafka::Consumer::open({broker.address}, side, "changes", ends, std::size_t{64} << 20));
  const auto server = TRY(client::Client::connect(context.backend.url()));
  do {  // until the reader is connected
    if (interrupted()) return failure("interrupted");
    const CreateOrder sign{.buyer = "probe", .seller = "probe", .symbol = "XTS"};
    TRY(server->write_and_wait({.commands = {sign}}));
  } while (TRY(reader->poll(std::chrono::milliseconds(200))).messages.empty());

  const auto await_message = [&](const std::string& name) -> Result<> {
    while (true) {
      const kafka::Consumer::Polled taken = TRY(reader->poll(std::chrono::seconds(30)));
      if (taken.messages.empty() && taken.ends.empty())
        return failure("an order did not reach the topic");
      for (const kafka::Incoming& message : taken.messages)
        if (message.value().value_or("").find(name) != std::string_view::npos) return {};
    }
  };
  Measurement measured =
      TRY(measure_lag(context, {kBesidePublishing, 20, Since::kSent, await_message}));
  measured.value = measured.timing->p99.count();
  measured.note = fmt::format("the stored orders were first published at {:.0f}/s", rate);
  TRY(context.backend.use_flags({}));
  return measured;
}

}  // namespace orderbase::bench
