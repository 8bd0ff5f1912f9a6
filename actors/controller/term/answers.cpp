#include "actors/controller/term/answers.hpp"

namespace regent {

void answer_when_told(Term& term, Caller caller, Calls::Response response) {
  constexpr std::chrono::milliseconds patience{2000};
  term.tell_brokers();
  if (caller.proposer() != nullptr) {
    caller.answer(std::move(response));
    return;
  }
  auto answer =
      std::make_shared<std::pair<Caller, Calls::Response>>(std::move(caller), std::move(response));
  term.channels->drain(patience, [answer] { answer->first.answer(std::move(answer->second)); });
}

} // namespace regent
