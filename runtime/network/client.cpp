#include "runtime/network/client.hpp"

#include "messages/format.hpp"
#include "messages/wire/codec.hpp"
#include "messages/wire/schemas/sasl.hpp"

#include <utility>

namespace regent::network {

void Client::send(Exchange exchange, OnReply on_reply) {
  // Brokers close idle connections, and that must not cost a request.
  const bool can_reuse =
      stream_ && exchange.to == exchange_.to && Clock::now() < stale_at_ && stream_->is_quiet();
  exchange_ = std::move(exchange);
  on_reply_ = std::move(on_reply);
  may_have_sent_ = false;
  if (can_reuse) {
    write();
  } else {
    connect();
  }
}

void Client::connect() {
  const Endpoint& to = exchange_.to;
  Result<security::Passport> passport;
  if (security_) {
    passport = security_->passport(to);
  } else if (security::uses_tls(to) || security::uses_sasl(to)) {
    passport = failure(ErrorCode::InvalidConfig, "it uses {}, and no security settings are given",
                       to.security_protocol);
  }
  stream_.reset();
  if (!passport) {
    deadline_.start(
        {}, [this, cause = passport.error().message] { abort({not_authenticated, cause}); });
    return;
  }
  passport_ = *passport;
  stale_at_ = Clock::time_point::max();
  limit(exchange_.connect_timeout, "connection");
  stream_ = Stream::connect(*reactor_, to.host, to.port, or_abort([this] {
    if (passport_.tls) {
      stream_->secure(passport_.tls, exchange_.to.host, or_abort([this] { log_in(); }));
    } else {
      log_in();
    }
  }));
}

Stream::OnDone Client::or_abort(Task then) {
  return [this, then = std::move(then)](const Error& error) { error ? abort(error) : then(); };
}

template <class Response, class Message>
void Client::ask(const Message& message, std::function<void(const Response&)> then) {
  constexpr wire::Version version = 1;
  const auto on_reply = [this, then = std::move(then)](const Result<wire::Bytes>& payload) {
    const auto body =
        payload ? wire::response_body(Response::api, version, *payload) : payload.error();
    const auto response = body ? wire::decode<Response>(*body, version) : body.error();
    if (!response) {
      abort(response.error());
    } else if (response->error != ErrorCode::None) {
      abort(failure(not_authenticated, "the login as {} by {} is refused with {}",
                    passport_.account->user, passport_.account->mechanism, response->error));
    } else {
      then(*response);
    }
  };
  stream_->write(wire::request_payload(Message::api, {Message::api.key, version, {}, "regent"},
                                       {.head = *wire::encode(message, version)}),
                 or_abort([this, on_reply] { stream_->read(on_reply); }));
}

void Client::log_in() {
  if (!passport_.account) {
    write();
    return;
  }
  stream_->limit_frames(security::max_login_frame_bytes);
  ask<wire::SaslHandshakeResponse>(
      wire::SaslHandshakeRequest{passport_.account->mechanism},
      [this](const auto&) { send_token(login_.emplace(*passport_.account).first()); });
}

void Client::send_token(const std::string& token) {
  ask<wire::SaslAuthenticateResponse>(
      wire::SaslAuthenticateRequest{token}, [this, sent = Clock::now()](const auto& response) {
        const auto next = login_->answer(response.token);
        if (!next) {
          abort(next.error());
        } else if (*next) {
          send_token(**next);
        } else {
          if (const std::chrono::milliseconds lifetime(response.lifetime_ms);
              lifetime.count() > 0) {
            stale_at_ =
                sent + std::min<std::chrono::milliseconds>(lifetime, std::chrono::years(1)) * 4 / 5;
          }
          stream_->limit_frames(wire::max_frame_bytes);
          write();
        }
      });
}

void Client::abort(const Error& cause) {
  stream_.reset();
  if (security_ && cause.code == not_authenticated) {
    security_->complain(fmt::format("Cannot get in at {}:{}: {}", exchange_.to.host,
                                    exchange_.to.port, cause.message));
  }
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
