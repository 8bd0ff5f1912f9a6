#include "runtime/network/relay.hpp"

#include "messages/wire/addresses.hpp"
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

/// Whether a broker answers as soon as it can. It holds a Fetch or a JoinGroup as long as asked to.
bool is_answered_at_once(wire::ApiKey key) {
  return is_repeatable(key) || key == wire::ApiKey::AlterConfigs ||
         key == wire::ApiKey::IncrementalAlterConfigs;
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

Relay::Relay(Reactor& reactor, const Directory& directory, RelayOptions options)
    : reactor_(&reactor), directory_(&directory), options_(options) {}

void Relay::forward(const std::shared_ptr<Sender>& sender, Request request,
                    Client::OnReply on_reply) {
  const Result<bool> expects_reply = will_be_answered(request);
  if (!expects_reply) {
    on_reply(expects_reply.error());
    return;
  }
  const bool is_brief = is_answered_at_once(request.header.key);
  Job job{sender,         sender->listener, std::move(request), std::move(on_reply),
          *expects_reply, is_brief};
  std::deque<Job>& queue = queue_of(job);
  std::erase_if(queue, [](const Job& each) { return each.sender.expired(); });
  queue.push_back(std::move(job));
  start_waiting_jobs();
}

void Relay::follow_directory() {
  std::erase_if(lines_, [&](const auto& entry) {
    return directory_->members().find(entry.first) == nullptr &&
           std::ranges::none_of(entry.second,
                                [](const Line& line) { return line.job.has_value(); });
  });
  start_waiting_jobs();
}

void Relay::start_waiting_jobs() {
  for (std::deque<Job>* queue : {&brief_, &long_}) {
    while (!queue->empty() && start(queue->front())) {
      queue->pop_front();
    }
  }
}

bool Relay::start(Job& job) {
  const auto sender = job.sender.lock();
  if (!sender) {
    return true;
  }
  auto choices = directory_->best(job.request.header, job.listener, job.tried);
  if (!choices) {
    job.on_reply(choices.error());
    return true;
  }
  auto first = std::ranges::find_if(
      *choices, [&](const Directory::Choice& each) { return each.broker == sender->broker; });
  if (first == choices->end()) {
    first = choices->begin() + static_cast<std::ptrdiff_t>(turn_++ % choices->size());
  }
  std::ranges::rotate(*choices, first);
  for (const Directory::Choice& choice : *choices) {
    if (Line* line = free_line(choice, job.is_brief)) {
      sender->broker = choice.broker;
      job.tried.insert(choice.way());
      line->to = choice;
      line->job = std::move(job);
      send(*line);
      return true;
    }
  }
  return false;
}

Relay::Line* Relay::free_line(const Directory::Choice& choice, bool is_brief) {
  std::list<Line>& lines = lines_[choice.broker];
  const auto held = std::ranges::count_if(
      lines, [](const Line& line) { return line.job && !line.job->is_brief; });
  if (!is_brief && std::cmp_greater_equal(2 * held, options_.connections_per_broker)) {
    return nullptr;
  }
  Line* idle = nullptr;
  for (Line& line : lines) {
    if (!line.job && line.to.endpoint == choice.endpoint) {
      return &line;
    }
    idle = line.job ? idle : &line;
  }
  return lines.size() < options_.connections_per_broker
             ? &lines.emplace_back(*reactor_, directory_->security())
             : idle;
}

void Relay::send(Line& line) {
  const Job& job = *line.job;
  const auto on_reply = [this, &line](Result<wire::Bytes> outcome) {
    if (!outcome || line.job->expects_reply) {
      conclude(line, std::move(outcome));
      return;
    }
    // The sender's next request may take another line. Brokers serve a connection in order, so the
    // answer to a probe shows that this one can no longer be overtaken.
    line.client.send(directory_->probe_of(line.to.endpoint),
                     [this, &line](const Result<wire::Bytes>&) { conclude(line, wire::Bytes()); });
  };
  line.client.send({.to = line.to.endpoint,
                    .request = {.tail = job.request.payload},
                    .correlation = job.request.header.correlation,
                    .connect_timeout = options_.probe_timeout,
                    .request_timeout = options_.request_timeout,
                    .expects_reply = job.expects_reply},
                   on_reply);
  watch(line, {});
}

void Relay::conclude(Line& line, Result<wire::Bytes> outcome) {
  line.watchdog.cancel();
  Job job = *std::exchange(line.job, std::nullopt);
  const wire::RequestHeader& header = job.request.header;
  if (outcome && line.to.endpoint.listener != job.listener) {
    job.on_reply(wire::readdress(header, *std::move(outcome), directory_->members(), job.listener));
  } else if (outcome || (line.client.may_have_sent() &&
                         (!is_repeatable(header.key) || ++job.sends == max_sends))) {
    job.on_reply(std::move(outcome));
  } else {
    std::deque<Job>& queue = queue_of(job);
    queue.push_front(std::move(job));
  }
  start_waiting_jobs();
}

/// Some requests take minutes, so it is the probes that tell a frozen broker from a busy one.
void Relay::watch(Line& line, std::chrono::milliseconds waited) {
  line.watchdog.start(watch_interval, [this, &line, waited = waited + watch_interval] {
    using enum Directory::Health;
    const Job& job = *line.job;
    if (const auto health = directory_->health(line.to.way()); health >= Failing) {
      const auto others = directory_->best(job.request.header, job.listener, job.tried);
      const bool has_better = others && others->front().health == Working;
      if (has_better || health == IsRegent || waited >= options_.probe_timeout) {
        line.client.abort({ErrorCode::BrokerNotAvailable, "the broker has stopped answering"});
        return;
      }
    }
    watch(line, waited);
    // Another broker may have become as good as this one.
    start_waiting_jobs();
  });
}

} // namespace regent::network
