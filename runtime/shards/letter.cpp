#include "runtime/shards/letter.hpp"

#include <regent/module_request.hpp>

namespace regent::shard {
namespace {

constexpr std::uint8_t letter_format = 1;

void each_number(auto& letter, auto& timeout, auto& visit) {
  std::apply([&visit](auto&... field) { (visit(field), ...); },
             std::tie(letter.kind, letter.id, letter.shard.partition, letter.claim.generation,
                      letter.claim.epoch, letter.leader, timeout, letter.error));
}

} // namespace

Letter Letter::reply(Kind with, Result<std::string> outcome) const {
  Letter answer{.kind = with, .id = id, .shard = shard};
  if (outcome) {
    answer.body = *std::move(outcome);
  } else {
    answer.body = outcome.error().message;
    answer.error = outcome.error().code;
  }
  return answer;
}

void append_to(std::string& frame, const Letter& letter) {
  detail::FormWriter writer{std::move(frame)};
  const auto timeout = static_cast<std::int32_t>(letter.timeout.count());
  writer(letter_format);
  each_number(letter, timeout, writer);
  for (const std::string* text : {&letter.shard.topic, &letter.type, &letter.body}) {
    writer(static_cast<std::uint32_t>(text->size()));
    writer.bytes += *text;
  }
  frame = std::move(writer.bytes);
}

Result<Letters> decode_letters(std::string_view frame) {
  Letters letters;
  for (detail::FormReader reader{frame}; !reader.bytes.empty();) {
    Letter& letter = letters.emplace_back();
    std::int32_t timeout = 0;
    const bool known = reader.next<std::uint8_t>() == letter_format;
    each_number(letter, timeout, reader);
    letter.timeout = std::chrono::milliseconds(timeout);
    for (std::string* text : {&letter.shard.topic, &letter.type, &letter.body}) {
      const auto size = reader.next<std::uint32_t>();
      *text = reader.bytes.substr(0, size);
      reader.bytes.remove_prefix(text->size());
      reader.broken = reader.broken || text->size() != size;
    }
    if (!known || reader.broken || letter.kind > Letter::Kind::Yielded || timeout < 0) {
      return Error{ErrorCode::InvalidRequest, "the peer does not speak Regent's shard protocol"};
    }
  }
  return letters;
}

} // namespace regent::shard
