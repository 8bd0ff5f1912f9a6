#include "messages/store.hpp"

#include <utility>

namespace regent::store {

std::string to_string(Status status) {
  switch (status) {
  case Status::Ok: return "ok";
  case Status::NoNode: return "no such node";
  case Status::NodeExists: return "the node exists";
  case Status::BadVersion: return "the node has another version";
  case Status::NotEmpty: return "the node has children";
  case Status::Rejected: return "rejected for its ACL or its path";
  case Status::TooLarge: return "too large for one request";
  case Status::ReplyLost: return "the reply was lost";
  case Status::SessionExpired: return "the session has expired";
  }
  return "unknown status";
}

Op Op::check(std::string path, Version version) {
  return {Kind::Check, std::move(path), {}, version};
}

Op Op::check_absent(std::string path) {
  return {Kind::CheckAbsent, std::move(path), {}, any_version};
}

Op Op::create(std::string path, std::string data) {
  return {Kind::Create, std::move(path), std::move(data), any_version};
}

Op Op::create_ephemeral(std::string path, std::string data) {
  return {Kind::CreateEphemeral, std::move(path), std::move(data), any_version};
}

Op Op::create_sequential(std::string prefix, std::string data) {
  return {Kind::CreateSequential, std::move(prefix), std::move(data), any_version};
}

Op Op::set(std::string path, std::string data, Version version) {
  return {Kind::Set, std::move(path), std::move(data), version};
}

Op Op::remove(std::string path, Version version) {
  return {Kind::Remove, std::move(path), {}, version};
}

std::size_t Op::bytes() const {
  // The op's header, lengths, flags and open ACL, and a sequence number.
  constexpr std::size_t framing = 64;
  const std::size_t one = framing + max_chroot_bytes + path.size() + data.size();
  return kind == Kind::CheckAbsent ? 2 * one : one;
}

} // namespace regent::store
