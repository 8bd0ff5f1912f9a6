#pragma once

#include <regent/caf_compat.hpp>

#include <utility>

namespace regent {

/// Ends an actor when its owner goes. Actors that hold each other's handles would never end alone.
template <class Handle>
class Owned {
public:
  Owned() = default;
  explicit Owned(Handle handle) : handle_(std::move(handle)) {}
  Owned(const Owned&) = delete;
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, Handle{})) {}
  Owned& operator=(const Owned&) = delete;
  Owned& operator=(Owned&& other) noexcept {
    Owned dropped(std::exchange(handle_, std::exchange(other.handle_, Handle{})));
    return *this;
  }
  ~Owned() {
    if (handle_) {
      caf::anon_send_exit(handle_, caf::exit_reason::user_shutdown);
    }
  }

  explicit operator bool() const { return static_cast<bool>(handle_); }
  const Handle& operator*() const { return handle_; }

private:
  Handle handle_;
};

} // namespace regent
