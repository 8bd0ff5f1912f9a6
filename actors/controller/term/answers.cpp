#include "actors/controller/term/answers.hpp"

namespace regent {

namespace {

/// The work is done, so the answer stands even if the controller ends before the brokers reply.
class DueAnswer {
public:
  DueAnswer(Caller caller, Calls::Response response)
      : caller_(std::move(caller)), response_(std::move(response)) {}
  DueAnswer(const DueAnswer&) = delete;
  DueAnswer& operator=(const DueAnswer&) = delete;
  ~DueAnswer() { give(); }

  void give() {
    if (!std::exchange(given_, true)) {
      caller_.answer(std::move(response_));
    }
  }

private:
  Caller caller_;
  Calls::Response response_;
  bool given_ = false;
};

} // namespace

void answer_when_told(Term& term, Caller caller, Calls::Response response) {
  constexpr std::chrono::milliseconds patience{2000};
  term.tell_brokers();
  if (caller.proposer() != nullptr) {
    caller.answer(std::move(response));
    return;
  }
  auto answer = std::make_shared<DueAnswer>(std::move(caller), std::move(response));
  term.channels->drain(patience, [answer] { answer->give(); });
}

} // namespace regent
