#include "runtime/monitor/inquirer.hpp"

#include "messages/format.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>

namespace regent::monitor {

struct Inquirer::Desk {
  std::mutex mutex;
  std::condition_variable news;
  bool closed = false;
  std::atomic<int> outstanding{0};
};

/// Shared by the asker and the request, either of which may end first.
struct Inquirer::Question {
  explicit Question(std::shared_ptr<Desk> asked_at)
      : desk(std::move(asked_at)), ahead(desk->outstanding++) {}
  Question(const Question&) = delete;
  Question& operator=(const Question&) = delete;
  ~Question() { --desk->outstanding; }

  std::shared_ptr<Desk> desk;
  int ahead;
  std::optional<Reply> reply;
};

Inquirer::Inquirer(Submit submit, std::chrono::milliseconds patience)
    : submit_(std::move(submit)), patience_(patience), desk_(std::make_shared<Desk>()) {}

Reply Inquirer::ask(Calls::Request request) const {
  const auto question = std::make_shared<Question>(desk_);
  if (question->ahead >= most_outstanding) {
    return {failure(ErrorCode::RequestTimedOut,
                    "the controller is busy, and has {} earlier questions to answer",
                    most_outstanding)};
  }
  submit_({std::move(request), [question](Reply reply) {
             const std::scoped_lock lock(question->desk->mutex);
             question->reply = std::move(reply);
             question->desk->news.notify_all();
           }});

  std::unique_lock lock(desk_->mutex);
  desk_->news.wait_for(lock, patience_, [&] { return question->reply || desk_->closed; });
  if (question->reply) {
    return *std::move(question->reply);
  }
  if (desk_->closed) {
    return {Error{ErrorCode::NotController, "this node is stopping"}};
  }
  return {failure(ErrorCode::RequestTimedOut,
                  "the controller is busy, and did not answer within {} ms", patience_.count())};
}

void Inquirer::close() {
  const std::scoped_lock lock(desk_->mutex);
  desk_->closed = true;
  desk_->news.notify_all();
}

} // namespace regent::monitor
