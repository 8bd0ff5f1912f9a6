// A request on its way through the guard, and the guards of those that are judged row by row.
#pragma once

#include "runtime/network/session.hpp"

namespace regent::network {

/// For the reactor's thread, while its session lives. Copies are cheap.
class Errand {
public:
  Errand(Session& session, Request request, Respond respond)
      : session_(&session), request_(std::move(request)), respond_(std::move(respond)) {}

  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] wire::Version version() const { return request_.header.version; }

  [[nodiscard]] bool may_do_anything() const;
  [[nodiscard]] bool may(security::Operation operation, security::Resource resource) const;
  /// The same, as the error that Kafka gives. A request's first denial is logged, as the brokers'
  /// own audit logs never see it.
  [[nodiscard]] ErrorCode denial(security::Operation operation, security::Resource resource) const;
  [[nodiscard]] std::int32_t allowed_operations(security::Resource resource) const;

  void respond(Result<wire::Payload> answer) const { respond_(std::move(answer)); }
  void answer(const auto& response) const { respond(encode_response(request_.header, response)); }
  /// With the addresses of the client's listener.
  void answer_readdressed(const auto& response) const {
    respond(readdressed(encode_response(request_.header, response)));
  }

  /// For what Regent serves itself.
  void pass_unchanged() const { route(*session_, request_, respond_); }
  /// Routes `message` in the request's place, so that a broker reads just what Regent has judged.
  void pass(const auto& message) const { pass_at(version(), message, respond_); }
  /// The same, but the response goes to `then`. A failure closes the connection.
  template <class Response>
  void pass(const auto& message, std::function<void(Response)> then,
            std::optional<wire::Version> at = std::nullopt) const {
    const wire::Version asked = at.value_or(version());
    pass_at(asked, message,
            session_->resumed_by<Result<wire::Payload>>(
                [asked, then = std::move(then), fail = respond_](const auto& reply) {
                  const wire::Bytes bytes = reply ? reply->joined() : "";
                  const auto body =
                      reply ? wire::response_body(Response::api, asked, bytes) : reply.error();
                  auto response = body ? wire::decode<Response>(*body, asked) : body.error();
                  response ? then(*std::move(response)) : fail(response.error());
                }));
  }

private:
  template <class Message>
  void pass_at(wire::Version at, const Message& message, const Respond& then) const {
    pass_body(Message::api, at, wire::encode(message, at), then);
  }
  void pass_body(const wire::Api& api, wire::Version at, Result<wire::Bytes> body,
                 const Respond& then) const;
  [[nodiscard]] Result<wire::Payload> readdressed(Result<wire::Payload> payload) const;

  Session* session_;
  Request request_;
  Respond respond_;
  mutable bool denial_logged_ = false;
};

/// Moves each row to which `judge` gives a response's row out of `rows`, and returns those.
template <class Refusal, class Row>
[[nodiscard]] std::vector<Refusal> sift(std::vector<Row>& rows, const auto& judge) {
  std::vector<Refusal> refused;
  for (Row& row : std::exchange(rows, {})) {
    if (std::optional<Refusal> refusal = judge(row)) {
      refused.push_back(*std::move(refusal));
    } else {
      rows.push_back(std::move(row));
    }
  }
  return refused;
}

/// Passes on what is left of a request, if anything, and answers with the refused rows added.
template <class Response, class Row>
void pass_the_rest(const Errand& errand, const auto& message, bool is_empty,
                   std::vector<Row> Response::* rows, std::vector<Row> refused,
                   const std::function<void(Response&)>& amend = nullptr) {
  const auto finish = [=, refused = std::move(refused)](Response response) {
    (response.*rows).insert((response.*rows).end(), refused.begin(), refused.end());
    if (amend) {
      amend(response);
    }
    errand.answer(response);
  };
  is_empty ? finish({}) : errand.pass<Response>(message, finish);
}

// Each gives an Error, and does nothing else, if the request is malformed.
[[nodiscard]] Error guard_creation(const Errand& errand);
[[nodiscard]] Error guard_growth(const Errand& errand);
[[nodiscard]] Error guard_deletion(const Errand& errand);
[[nodiscard]] Error guard_metadata(const Errand& errand);
[[nodiscard]] Error guard_cluster_description(const Errand& errand);
[[nodiscard]] Error guard_coordinator_search(const Errand& errand);

} // namespace regent::network
