#include "importer/policy_check.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/threads.h"
#include "importer/worker/task_runner.h"
#include "orders/decide.h"

namespace orderbase::importer {
namespace {

constexpr std::size_t kLookupsAtOnce = 8;
// Any name would do that no buyer is likely to have.
constexpr std::string_view kNobody = "(nobody: the import looks for stored refs)";

bool is_mirror(const Command& command) {
  const auto* create = std::get_if<CreateOrder>(&command);
  return create != nullptr && create->on_conflict == OnConflict::kUpdate;
}

// Whether any stored order with its ref makes it a repeat or a conflict, which posts nothing.
bool only_creates(const Command& command) {
  const auto* restore = std::get_if<RestoreOrder>(&command);
  return restore != nullptr ? restore->order.version() == 1 : !is_mirror(command);
}

std::string describe_closed(const Command& command, Timestamp closed_before) {
  const auto describe = [closed_before](const auto& order) {
    return fmt::format(
        "the order from {} to {} posts into the books that are closed before {}. Leave such rows "
        "out, or reopen the books",
        excerpt(order.buyer), excerpt(order.seller), format_time(closed_before));
  };
  if (const auto* restore = std::get_if<RestoreOrder>(&command)) return describe(restore->order);
  return describe(std::get<CreateOrder>(command));
}

std::string describe_guard(const Guard& guard) {
  return fmt::format(
      "this takes {} {} from the account {}, which the rule {} keeps at {} or more. An admin can "
      "give --override to pass floors",
      guard.debit.to_string(), guard.symbol, excerpt(guard.party), excerpt(guard.rule),
      guard.floor.to_string());
}

// Replaces the store and the worker for one task. It decides each order as the store would, and
// stores none.
class PolicySink final : public OrderWriter, public TaskControl {
 public:
  PolicySink(const ReadSpec& spec, const Policy& policy, const PolicyCheckOptions& options,
             Timestamp now)
      : spec_(&spec), policy_(&policy), options_(&options), now_(now) {}

  void write(Batch batch, Done done) override { done(judge(batch.commands)); }

  BatchLimits batch_limits() override {
    return {Pace().batch, std::numeric_limits<std::uint64_t>::max()};
  }
  bool admit(std::uint64_t /*orders*/, const std::stop_token& /*stop*/) override { return !found_; }

  void report(TaskProgress progress) override {
    if (options_->rows_read != nullptr) *options_->rows_read += progress.counts.rows;
    // The batch has put the row's line before the message.
    for (const Reject& reject : progress.rejects) {
      if (refusal_ && !found_ && reject.reason.ends_with(*refusal_))
        found_ = fmt::format("{}: {}", spec_->source.name, reject.reason);
    }
  }

  const std::optional<std::string>& found() const { return found_; }

 private:
  // An order whose outcome depends on what is stored.
  struct Suspect {
    std::size_t index = 0;
    std::optional<std::string> violation;  // at first, the one that it would be as a new order
    std::optional<bool> is_stored;
  };

  BatchResult judge(const std::vector<Command>& commands) {
    std::vector<Suspect> suspects;
    for (std::size_t i = 0; i < commands.size(); ++i) {
      std::optional<std::string> violation = violation_of(commands[i], std::nullopt);
      if (violation || may_violate_as_update(commands[i]))
        suspects.push_back({i, std::move(violation)});
    }
    if (options_->stored_refs != nullptr) {
      TRY(find_stored_refs(commands, suspects));
      TRY(in_parallel(suspects.size(), kLookupsAtOnce, [&](std::size_t i) {
        return compare_with_stored(commands[suspects[i].index], suspects[i]);
      }));
    }
    std::vector<Result<Outcome>> outcomes(commands.size(), Outcome{Effect::kCreated});
    for (const Suspect& suspect : suspects) {
      if (suspect.is_stored.value_or(false)) outcomes[suspect.index] = Outcome{Effect::kUnchanged};
      if (!suspect.violation || refusal_) continue;
      refusal_ = suspect.violation;
      outcomes[suspect.index] = Error{ErrorCode::kForbidden, *refusal_};
    }
    return outcomes;
  }

  // Any other refusal only rejects the row, when it is written.
  std::optional<std::string> violation_of(const Command& command,
                                          std::optional<Order> stored) const {
    const Result<Decision> decision =
        decide(Command(command), {std::move(stored), now_, policy_}, spec_->statuses->lifecycle());
    if (!decision && decision.error().code == ErrorCode::kPeriodClosed)
      return describe_closed(command, policy_->closed_before().value_or(0));
    if (!decision || decision->guards.empty()) return std::nullopt;
    return describe_guard(decision->guards.front());
  }

  // An update may reverse anything that the stored order has posted.
  bool may_violate_as_update(const Command& command) const {
    if (!spec_->update) return false;
    const auto& order = std::get<CreateOrder>(command);
    return (policy_->has_floors() && !order.overrides) ||
           order.updated_at < policy_->closed_before();
  }

  // Asked for another buyer, the store names the buyer that has each ref and seller. That settles
  // most of a batch in one request.
  Result<> find_stored_refs(const std::vector<Command>& commands,
                            std::vector<Suspect>& suspects) const {
    std::vector<RefKey> keys;
    std::vector<std::pair<Suspect*, std::string_view>> buyers;
    for (Suspect& suspect : suspects) {
      const std::optional<RefKeyView> key = ref_in(commands[suspect.index]);
      if (!key || !check_name(key->ref, "ref") || !check_name(key->seller, "seller")) continue;
      keys.push_back({std::string(key->ref), std::string(kNobody), std::string(key->seller)});
      buyers.emplace_back(&suspect, key->buyer);
      suspect.is_stored = false;
    }
    if (keys.empty()) return {};
    for (const OtherBuyer& found : TRY(options_->stored_refs->find_other_buyers(keys))) {
      const auto& [suspect, buyer] = buyers[found.key];
      suspect->is_stored = found.buyer == buyer ? std::optional(true) : std::nullopt;
    }
    return {};
  }

  // The search for refs may lag, so only a read of the order itself can stop the import.
  Result<> compare_with_stored(const Command& command, Suspect& suspect) const {
    if (suspect.is_stored == false && !suspect.violation) return {};
    if (suspect.is_stored == true && only_creates(command)) {
      suspect.violation.reset();
      return {};
    }
    std::optional<Order> stored = TRY(options_->find_stored(command));
    suspect.is_stored = stored.has_value();
    if (stored) suspect.violation = violation_of(command, std::move(stored));
    return {};
  }

  const ReadSpec* spec_;
  const Policy* policy_;
  const PolicyCheckOptions* options_;
  Timestamp now_;
  std::optional<std::string> refusal_;
  std::optional<std::string> found_;
};

bool is_bound_by(const Policy& policy, const ReadSpec& spec) {
  return policy.closed_before() ||
         (policy.has_floors() && !spec.overrides && !spec.layout.is_export);
}

}  // namespace

Result<std::optional<std::string>> find_violation(const Plan& plan, const Policy& policy,
                                                  const PolicyCheckOptions& options) {
  // An order without a time must not be dated before books that another clock has just closed.
  const Timestamp now = std::max(system_time(), policy.closed_before().value_or(0));
  // A violation travels as an error, which ends the other tasks. No read has its code.
  const Result<> checked =
      in_parallel(plan.tasks.size(), options.threads, [&](std::size_t task) -> Result<> {
        const ReadSpec& spec = plan.files[plan.tasks[task].file].spec;
        if (!is_bound_by(policy, spec)) return {};
        PolicySink sink(spec, policy, options, now);
        const TaskContext context{&plan, &sink, now, options.retry_for, options.stored_refs};
        Result<> ran = run_task(context, task, 0, sink, options.stop);
        if (ran && options.stop.stop_requested())
          ran = Error{ErrorCode::kUnavailable, "interrupted"};
        if (ran && sink.found()) return Error{ErrorCode::kPeriodClosed, *sink.found()};
        return ran;
      });
  if (checked) return std::nullopt;
  if (checked.error().code == ErrorCode::kPeriodClosed) return checked.error().message;
  return checked.error();
}

}  // namespace orderbase::importer
