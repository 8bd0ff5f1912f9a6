// Asio has the sockets, and cpp-httplib the protocol. cpp-httplib's own server gives a thread to
// each peer for as long as that likes, and sets no limit on a request's lines.
#include "messages/format.hpp"
#include "runtime/monitor/http.hpp"

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/read.hpp>
#include <asio/read_until.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>
#include <asio/write.hpp>
#include <httplib.h>

#include <algorithm>
#include <list>
#include <optional>
#include <thread>

namespace regent::monitor {

namespace {

using asio::ip::tcp;

constexpr std::chrono::milliseconds accept_pause{100};
constexpr std::size_t most_bytes_discarded = 65'536;
constexpr std::string_view too_large = "HTTP/1.1 431 Request Header Fields Too Large\r\n"
                                       "Connection: close\r\nContent-Length: 0\r\n\r\n";

class MemoryStream final : public httplib::Stream {
public:
  explicit MemoryStream(std::string_view input) : input_(input) {}

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* bytes, std::size_t size) override {
    const std::size_t taken = input_.copy(bytes, size);
    input_.remove_prefix(taken);
    return static_cast<ssize_t>(taken);
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    output.append(bytes, size);
    return static_cast<ssize_t>(size);
  }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return INVALID_SOCKET; }

  std::string output;

private:
  std::string_view input_;
};

/// From the bytes of a request to those of its response.
class Protocol final : private httplib::Server {
public:
  explicit Protocol(HttpServer::Handler handler) : handler_(std::move(handler)) {
    set_default_headers({{"X-Content-Type-Options", "nosniff"}, {"Cache-Control", "no-store"}});
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      route(request, response);
      return HandlerResponse::Handled;
    });
  }

  /// The headers are passed over. None is needed, and with some a peer could ask for much work:
  /// many ranges, or a slow compression.
  std::string respond(const std::string& head) {
    const std::string bare = head.substr(0, head.find("\r\n")) + "\r\n\r\n";
    MemoryStream stream(bare);
    bool closed = false;
    process_request(stream, true, closed, nullptr);
    return std::move(stream.output);
  }

private:
  void route(const httplib::Request& request, httplib::Response& response) const {
    HttpResponse answer{405, "this server is read-only: use GET or HEAD\n"};
    if (request.method == "GET" || request.method == "HEAD") {
      answer = handler_({request.path, request.params});
    } else {
      response.set_header("Allow", "GET, HEAD");
    }
    response.status = answer.status;
    response.body = std::move(answer.body);
    response.set_header("Content-Type", answer.content_type);
  }

  HttpServer::Handler handler_;
};

struct Peer {
  explicit Peer(tcp::socket accepted)
      : socket(std::move(accepted)), deadline(socket.get_executor()) {}

  tcp::socket socket;
  asio::steady_timer deadline;
  std::string input;
  std::string output;
  /// Its request is with the workers.
  bool being_answered = false;
};
using PeerPtr = std::shared_ptr<Peer>;

} // namespace

/// Peers are touched on the thread of `context_` alone.
class HttpServer::State {
public:
  /// Throws std::system_error.
  State(const HttpAddress& address, std::shared_ptr<spdlog::logger> log, const HttpLimits& limits)
      : limits_(limits), log_(std::move(log)),
        acceptor_(context_,
                  tcp::resolver(context_)
                      .resolve(address.host, std::to_string(address.port), tcp::resolver::passive)
                      .begin()
                      ->endpoint()),
        address_{address.host, acceptor_.local_endpoint().port()}, workers_(limits.threads) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    context_.stop();
    if (thread_.joinable()) {
      thread_.join();
    }
    workers_.stop();
    workers_.join();
  }

  [[nodiscard]] const HttpAddress& address() const { return address_; }

  void serve(Handler handler) {
    protocol_.emplace(std::move(handler));
    accept();
    thread_ = std::thread([this] {
      while (!context_.stopped()) {
        guarded([this] { context_.run(); });
      }
    });
  }

private:
  /// No fault in monitoring may end the controller.
  void guarded(const std::function<void()>& work) const {
    try {
      work();
    } catch (const std::exception& fault) {
      log_->error("The HTTP server failed a request: {}", fault.what());
    }
  }

  void accept() {
    acceptor_.async_accept([this](std::error_code error, tcp::socket socket) {
      if (error) {
        // As when descriptors have run out, which trying again at once would not mend.
        pause_.expires_after(accept_pause);
        pause_.async_wait([this](std::error_code) { accept(); });
        return;
      }
      accept();
      read_request(peers_.emplace_back(std::make_shared<Peer>(std::move(socket))));
      keep_to_limits();
    });
  }

  void read_request(const PeerPtr& peer) {
    allow(peer, limits_.request_time);
    asio::async_read_until(peer->socket, asio::dynamic_buffer(peer->input, limits_.request_bytes),
                           "\r\n\r\n", [this, peer](std::error_code error, std::size_t) {
                             if (error == asio::error::not_found) {
                               write_response(peer, std::string(too_large));
                             } else if (error || !peer->socket.is_open()) {
                               drop(peer);
                             } else {
                               answer(peer);
                             }
                           });
  }

  void answer(const PeerPtr& peer) {
    peer->being_answered = true;
    peer->deadline.cancel();
    asio::post(workers_, [this, peer = peer, head = std::move(peer->input)]() mutable {
      std::string response;
      guarded([&] { response = protocol_->respond(head); });
      asio::post(context_,
                 [this, peer = std::move(peer), response = std::move(response)]() mutable {
                   peer->being_answered = false;
                   write_response(peer, std::move(response));
                   keep_to_limits();
                 });
    });
  }

  void write_response(const PeerPtr& peer, std::string response) {
    allow(peer, limits_.response_time);
    peer->output = std::move(response);
    asio::async_write(peer->socket, asio::buffer(peer->output),
                      [this, peer](std::error_code, std::size_t) { linger(peer); });
  }

  /// Closing with input unread would reset the connection, and the response might be lost.
  void linger(const PeerPtr& peer) {
    std::string().swap(peer->output);
    peer->input.clear();
    std::error_code ignored;
    std::ignore = peer->socket.shutdown(tcp::socket::shutdown_send, ignored);
    asio::async_read(peer->socket, asio::dynamic_buffer(peer->input, most_bytes_discarded),
                     [this, peer](std::error_code, std::size_t) { drop(peer); });
  }

  void allow(const PeerPtr& peer, std::chrono::milliseconds time) {
    peer->deadline.expires_after(time);
    peer->deadline.async_wait([this, peer](std::error_code cancelled) {
      if (!cancelled && !peer->being_answered) {
        drop(peer);
      }
    });
  }

  void keep_to_limits() {
    std::size_t unread = 0;
    for (const PeerPtr& peer : peers_) {
      unread += peer->output.size();
    }
    for (const PeerPtr& peer : std::vector(peers_.begin(), peers_.end())) {
      // One response is let through whatever its size.
      const bool hoards =
          unread > limits_.unread_bytes && !peer->output.empty() && unread > peer->output.size();
      if (!peer->being_answered && (hoards || peers_.size() > limits_.connections)) {
        unread -= peer->output.size();
        drop(peer);
      }
    }
  }

  void drop(const PeerPtr& peer) {
    std::error_code ignored;
    std::ignore = peer->socket.close(ignored);
    peer->deadline.cancel();
    peers_.remove(peer);
  }

  HttpLimits limits_;
  std::shared_ptr<spdlog::logger> log_;
  std::optional<Protocol> protocol_;
  asio::io_context context_;
  tcp::acceptor acceptor_;
  HttpAddress address_;
  asio::steady_timer pause_{context_};
  /// Oldest first.
  std::list<PeerPtr> peers_;
  asio::thread_pool workers_;
  std::thread thread_;
};

Result<HttpServer> HttpServer::bind(const HttpAddress& address, std::shared_ptr<spdlog::logger> log,
                                    const HttpLimits& limits) {
  try {
    return HttpServer(std::make_unique<State>(address, std::move(log), limits));
  } catch (const std::system_error& error) {
    return failure(ErrorCode::NetworkException, "cannot serve HTTP on {}: {}", to_string(address),
                   error.code().message());
  }
}

HttpServer::HttpServer(std::unique_ptr<State> state) : state_(std::move(state)) {}
HttpServer::HttpServer(HttpServer&& other) noexcept = default;
HttpServer::~HttpServer() = default;

HttpAddress HttpServer::address() const {
  return state_->address();
}

void HttpServer::serve(Handler handler) {
  state_->serve(std::move(handler));
}

} // namespace regent::monitor
