#include "runtime/network/relay.hpp"

#include "messages/wire/codec.hpp"
#include "messages/wire/schemas/node.hpp"

#include <algorithm>

namespace regent::network {
namespace {

/// A request that makes brokers hang up is not shown to them all.
constexpr int max_sends = 3;

/// How often a waiting request looks at the health of its broker.
constexpr std::chrono::milliseconds watch_interval{100};

/// Whether a second copy of the request does no more than the first.
bool is_repeatable(wire::ApiKey key) {
  using enum wire::ApiKey;
  constexpr std::array keys{
      Metadata,     FindCoordinator,      DescribeCluster,         DescribeConfigs,
      DescribeAcls, DescribeClientQuotas, DescribeDelegationToken, DescribeUserScramCredentials};
  return std::ranges::find(keys, key) != keys.end();
}

Result<bool> will_be_answered(const Request& request) {
  if (request.header.key != wire::ApiKey::Produce) {
    return true;
  }
  const auto body = wire::request_body(wire::produce_api, *request.payload);
  if (!body) {
    return body.error();
  }
  wire::ProduceOpening opening;
  wire::Reader reader(*body, wire::produce_api, request.header.version);
  wire::ProduceOpening::fields(opening, reader);
  if (reader.error()) {
    return reader.error();
  }
  return opening.acks != 0;
}

} // namespace

Relay::Relay(Reactor& reactor, Directory& directory, RelayOptions options)
    : directory_(&directory), options_(options), client_(reactor), watchdog_(reactor) {}

void Relay::forward(Request request, Client::OnReply on_reply) {
  const Result<bool> expects_reply = will_be_answered(request);
  if (failure_ || !expects_reply) {
    on_reply(failure_ ? failure_ : expects_reply.error());
    return;
  }
  jobs_.push_back({std::move(request), std::move(on_reply), *expects_reply});
  if (jobs_.size() == 1) {
    attempt();
  }
}

void Relay::attempt() {
  Job& job = jobs_.front();
  const auto choice = directory_->choose(job.request.header, job.tried, broker_);
  if (!choice) {
    fail(choice.error());
    return;
  }
  broker_ = choice->broker;
  job.tried.insert(choice->broker);
  client_.send({.to = choice->endpoint,
                .request = {.tail = job.request.payload},
                .correlation = job.request.header.correlation,
                .connect_timeout = options_.probe_timeout,
                .request_timeout = options_.request_timeout,
                .expects_reply = job.expects_reply},
               [this](Result<wire::Bytes> outcome) { conclude(std::move(outcome)); });
  watch({});
}

void Relay::conclude(Result<wire::Bytes> outcome) {
  watchdog_.cancel();
  Job& job = jobs_.front();
  if (outcome) {
    job.on_reply(std::move(outcome));
    jobs_.pop_front();
  } else if (client_.may_have_sent() &&
             (!is_repeatable(job.request.header.key) || ++job.sends == max_sends)) {
    fail(outcome.error());
  }
  if (!jobs_.empty()) {
    attempt();
  }
}

void Relay::fail(const Error& cause) {
  failure_ = cause;
  for (const Job& job : std::exchange(jobs_, {})) {
    job.on_reply(cause);
  }
}

/// Some requests take minutes, so it is the probes that tell a frozen broker from a busy one.
void Relay::watch(std::chrono::milliseconds waited) {
  watchdog_.start(watch_interval, [this, waited = waited + watch_interval] {
    const Job& job = jobs_.front();
    if (broker_ && directory_->health(*broker_) == Directory::Health::Failing) {
      const auto other = directory_->choose(job.request.header, job.tried, std::nullopt);
      const bool has_better = other && other->health == Directory::Health::Working;
      if (has_better || waited >= options_.probe_timeout) {
        client_.abort({ErrorCode::BrokerNotAvailable, "the broker has stopped answering"});
        return;
      }
    }
    watch(waited);
  });
}

} // namespace regent::network
