#include "benchmarks/kafka/load.hpp"

#include "messages/wire/calls.hpp"

#include <sys/epoll.h>

#include <span>

namespace regent::versus {
namespace {

constexpr int answer_patience_ms = 600'000;

void throw_if_refusal(const Error& error) {
  if (error && error.code != ErrorCode::RequestTimedOut) {
    throw std::runtime_error("the controller refuses a valid request: " + to_string(error));
  }
}

template <class Response>
void throw_if_refusal(const Response& response) {
  const auto vet = [](const auto& rows) {
    for (const auto& row : rows) {
      throw_if_refusal(row.error);
    }
  };
  if constexpr (requires { response.partitions.front().error; }) {
    vet(response.partitions);
  } else if constexpr (requires { response.topics.front().error; }) {
    vet(response.topics);
  }
}

} // namespace

Load::Load(std::uint16_t port, std::vector<Call> calls, int connections)
    : calls_(std::move(calls)), responses_(calls_.size()),
      poller_(::epoll_create1(EPOLL_CLOEXEC), "cannot create a poller") {
  for (const Call& call : calls_) {
    const wire::Api& api = *wire::api_of(call);
    frames_.push_back(frame_of(api, or_throw(wire::encode_call(call, api.versions.max))));
  }
  while (connections_.size() < std::min<std::size_t>(connections, calls_.size())) {
    epoll_event event{.events = EPOLLIN, .data = {.u64 = connections_.size()}};
    const int socket = connections_.emplace_back(port).descriptor();
    if (::epoll_ctl(poller_.get(), EPOLL_CTL_ADD, socket, &event) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot poll a connection");
    }
  }
}

void Load::run() {
  std::vector<std::size_t> in_flight(connections_.size());
  std::size_t sent = 0;
  const auto send_next = [&](std::size_t connection) {
    if (sent < frames_.size()) {
      connections_[connection].send(frames_[sent]);
      in_flight[connection] = sent++;
    }
  };
  for (std::size_t connection = 0; connection < connections_.size(); ++connection) {
    send_next(connection);
  }
  std::array<epoll_event, many_connections> events{};
  for (std::size_t answered = 0; answered < frames_.size();) {
    const int ready =
        ::epoll_wait(poller_.get(), events.data(), many_connections, answer_patience_ms);
    if (ready == 0 || (ready < 0 && errno != EINTR)) {
      throw std::runtime_error("the controller does not answer");
    }
    for (const epoll_event& event : std::span(events).first(std::max(ready, 0))) {
      const std::size_t connection = event.data.u64;
      responses_[in_flight[connection]] = connections_[connection].receive();
      ++answered;
      send_next(connection);
    }
  }
}

std::vector<Reply> Load::replies() const {
  std::vector<Reply> all;
  for (std::size_t index = 0; index < calls_.size(); ++index) {
    const wire::Api& api = *wire::api_of(calls_[index]);
    const auto body = or_throw(wire::response_body(api, api.versions.max, responses_[index]));
    all.push_back(or_throw(wire::decode_reply(calls_[index], api.versions.max, body)));
    std::visit([](const auto& response) { throw_if_refusal(response); }, all.back().response);
  }
  return all;
}

} // namespace regent::versus
