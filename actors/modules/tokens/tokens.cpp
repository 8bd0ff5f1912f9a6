#include "actors/controller/reads.hpp"
#include "actors/modules/modules.hpp"
#include "messages/counted.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

struct TokenExpiryCheck {};

Task<> purge_expired_tokens(Term& term) {
  const auto ids = co_await term.list(paths::tokens);
  Reads reads;
  for (const std::string& id : ids) {
    reads.data(paths::child(paths::tokens, id));
  }
  const auto nodes = co_await reads.from(term.host);

  std::vector<WriteGroup> purges;
  for (std::size_t index = 0; index < ids.size(); ++index) {
    const std::string path = paths::child(paths::tokens, ids[index]);
    const auto end = decode(nodes[index], znodes::decode_token_end);
    if (!end && !absent(nodes[index])) {
      term.set_aside_until_changed(path, nodes[index], end.error().message);
    } else if (end && *end < term.setup.now()) {
      // The version spares a token that has just been renewed. The notice clears brokers' caches.
      purges.push_back({store::Op::remove(path, nodes[index].stat.version),
                        store::Op::create_sequential(paths::token_notice_prefix, ids[index])});
    }
  }
  // What meets a conflict is looked at again in the next check.
  const auto outcomes = co_await term.commit(std::move(purges));
  if (const auto purged = std::ranges::count(outcomes, WriteOutcome::Landed); purged > 0) {
    term.log.info("purged {}", counted(purged, "expired delegation token"));
  }
}

} // namespace

void declare_tokens(Term& term) {
  const auto schedule = [](const Settings& settings) {
    return Schedule{.interval = settings.delegation_token_expiry_check_interval};
  };
  term.on.timer(schedule, TokenExpiryCheck{});
  term.on.event<TokenExpiryCheck>(purge_expired_tokens);
}

} // namespace regent
