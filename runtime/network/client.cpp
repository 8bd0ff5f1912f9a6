#include "runtime/network/client.hpp"

#include "messages/format.hpp"

#include <utility>

namespace regent::network {

void Client::send(Exchange exchange, OnReply on_reply) {
  // Brokers close idle connections, and that must not cost a request.
  const bool can_reuse = stream_ && exchange.to == exchange_.to && stream_->is_quiet();
  exchange_ = std::move(exchange);
  on_reply_ = std::move(on_reply);
  may_have_sent_ = false;
  if (can_reuse) {
    write();
    return;
  }
  limit(exchange_.connect_timeout, "connection");
  stream_ = Stream::connect(*reactor_, exchange_.to.host, exchange_.to.port,
                            [this](const Error& error) { error ? abort(error) : write(); });
}

void Client::abort(const Error& cause) {
  stream_.reset();
  finish(failure(may_have_sent_ ? cause.code : ErrorCode::BrokerNotAvailable, "{}:{}: {}",
                 exchange_.to.host, exchange_.to.port, cause.message));
}

void Client::write() {
  may_have_sent_ = true;
  limit(exchange_.request_timeout, "reply");
  stream_->write(std::exchange(exchange_.request, {}), [this](const Error& error) {
    if (error) {
      abort(error);
    } else if (exchange_.expects_reply) {
      read();
    } else {
      finish(wire::Bytes());
    }
  });
}

void Client::read() {
  stream_->read([this](Result<wire::Bytes> payload) {
    const auto correlation = payload ? wire::decode_correlation(*payload) : payload.error();
    if (!correlation) {
      abort(correlation.error());
    } else if (*correlation != exchange_.correlation) {
      abort(failure(ErrorCode::NetworkException, "the reply has correlation id {} instead of {}",
                    *correlation, exchange_.correlation));
    } else {
      finish(std::move(payload));
    }
  });
}

void Client::limit(std::chrono::milliseconds time, std::string_view awaited) {
  deadline_.start(time, [this, time, awaited] {
    abort(failure(ErrorCode::RequestTimedOut, "no {} within {} ms", awaited, time.count()));
  });
}

void Client::finish(Result<wire::Bytes> outcome) {
  deadline_.cancel();
  if (const OnReply on_reply = std::exchange(on_reply_, nullptr)) {
    on_reply(std::move(outcome));
  }
}

} // namespace regent::network
