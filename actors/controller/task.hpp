// Just enough coroutine support to write an event's handling as straight-line code. Everything runs
// on the controller's actor: a coroutine is resumed by the handler of the reply that it waits for.
//
// GCC 12 miscompiles co_await in a condition, and beside a braced temporary. Name such values.
#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace regent {

namespace detail {

template <class T>
struct Outcome {
  std::optional<T> value;
  std::exception_ptr error;

  void return_value(T result) { value = std::move(result); }
  T take() {
    if (error) {
      std::rethrow_exception(error);
    }
    return std::move(value).value();
  }
};

template <>
struct Outcome<void> {
  std::exception_ptr error;

  void return_void() {}
  void take() const {
    if (error) {
      std::rethrow_exception(error);
    }
  }
};

} // namespace detail

/// A coroutine that starts at once. Destroying it abandons it, with all that it waits for.
template <class T = void>
class [[nodiscard]] Task {
public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct ResumeCaller : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle self) noexcept { return self.promise().caller; }
  };

  struct promise_type : detail::Outcome<T> {
    std::coroutine_handle<> caller = std::noop_coroutine();

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { this->error = std::current_exception(); }
  };

  Task(const Task&) = delete;
  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(const Task&) = delete;
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (handle_) {
      handle_.destroy();
    }
  }

  [[nodiscard]] bool await_ready() const { return handle_.done(); }
  void await_suspend(std::coroutine_handle<> caller) { handle_.promise().caller = caller; }
  T await_resume() { return handle_.promise().take(); }

private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

/// For a handler that has nothing to wait for.
inline Task<> done() {
  co_return;
}

/// The reply to a request that has been sent. Copies share it: one awaits it, another settles it.
template <class T>
class [[nodiscard]] Pending {
  struct Shared : detail::Outcome<T> {
    std::coroutine_handle<> waiter;
  };

public:
  class Awaiter {
  public:
    explicit Awaiter(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}
    Awaiter(const Awaiter&) = delete;
    Awaiter(Awaiter&&) = delete;
    Awaiter& operator=(const Awaiter&) = delete;
    Awaiter& operator=(Awaiter&&) = delete;
    // A reply that comes after its coroutine was abandoned must resume nothing.
    ~Awaiter() { shared_->waiter = nullptr; }

    [[nodiscard]] bool await_ready() const { return shared_->value || shared_->error; }
    void await_suspend(std::coroutine_handle<> waiter) { shared_->waiter = waiter; }
    T await_resume() { return shared_->take(); }

  private:
    std::shared_ptr<Shared> shared_;
  };

  Awaiter operator co_await() const { return Awaiter(shared_); }

  void deliver(T value) const {
    shared_->value = std::move(value);
    resume();
  }

  void fail(std::exception_ptr error) const {
    shared_->error = std::move(error);
    resume();
  }

private:
  void resume() const {
    if (const auto waiter = std::exchange(shared_->waiter, nullptr)) {
      waiter.resume();
    }
  }

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

} // namespace regent
