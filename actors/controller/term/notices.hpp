// Notices: sequential znodes by which brokers tell the controller something, once.
#pragma once

#include "actors/controller/reads.hpp"
#include "actors/controller/term/term.hpp"
#include "messages/znodes/paths.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace regent {

template <class Content>
struct Notices {
  std::vector<Content> contents;
  /// To be removed once they have been acted on.
  std::vector<std::string> paths;
};

/// At a term's start the states are about to be read, and all replicas to be asked, so notices have
/// nothing to add.
inline Task<> discard_notices(Term& term, const char* parent) {
  auto names = co_await term.list(parent);
  for (std::string& name : names) {
    name = paths::child(parent, name);
  }
  co_await term.remove_all(std::move(names));
}

/// Reads the notices below `parent`. One that cannot be decoded stays, and is set aside.
template <class Content>
Task<Notices<Content>> read_notices(Term& term, const char* parent,
                                    Result<Content> (*decoder)(std::string_view)) {
  const auto names = co_await term.list(parent);
  std::vector<std::string> candidates;
  Reads reads;
  for (const std::string& name : names) {
    if (std::string path = paths::child(parent, name); !term.set_aside.contains(path)) {
      reads.data(path);
      candidates.push_back(std::move(path));
    }
  }
  const auto nodes = co_await reads.from(term.host);

  Notices<Content> notices;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (auto content = decode(nodes[index], decoder)) {
      notices.contents.push_back(*std::move(content));
      notices.paths.push_back(std::move(candidates[index]));
    } else if (!absent(nodes[index])) {
      term.set_aside_until_changed(candidates[index], nodes[index], content.error().message);
    }
  }
  co_return notices;
}

} // namespace regent
