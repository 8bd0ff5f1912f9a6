#include "runtime/store/zookeeper_pipeline.hpp"

#include "runtime/store/request_checks.hpp"

#include <utility>

namespace regent::store {
namespace {

/// A server stops reading from all its clients at 1,000 waiting requests.
constexpr std::size_t max_flights = 512;
constexpr std::size_t max_flight_bytes = 4 * max_multi_bytes;
constexpr std::size_t sync_step = 0;

} // namespace

Pipeline::Pipeline(ZooKeeperHandle& handle, OnWatch on_watch)
    : handle_(handle), on_watch_(std::move(on_watch)) {}

void Pipeline::enter(std::string chroot) {
  chroot_ = std::move(chroot);
  watches_ = WatchTable(chroot_.size());
}

void Pipeline::read(ReadBatch batch, WatchHandlerPtr handler, OnRead done) {
  ReadJob job{std::move(batch), std::move(handler), std::move(done)};
  job.unanswered = job.batch.sync ? 1 : 0;
  job.next_step = job.resume_step = job.batch.sync ? sync_step : sync_step + 1;
  job.nodes.reserve(job.batch.reads.size());
  for (const Read& read : job.batch.reads) {
    const bool valid = !path_fault(read.path);
    job.nodes.push_back({valid ? Status::NoNode : Status::Rejected});
    job.unanswered += valid ? 1 : 0;
  }
  jobs_.emplace_back(std::move(job));
  deliver_finished();
}

void Pipeline::multi(Multi multi, OnMulti done) {
  MultiJob job{std::move(multi), std::move(done)};
  if (const MultiResult checked = check_multi(job.multi);
      checked.status != Status::Ok || job.multi.ops.empty()) {
    job.result = checked;
  } else if (!chroot_.empty()) {
    for (Op& op : job.multi.ops) {
      op.path = op.kind == Op::Kind::CreateSequential ? chroot_ + op.path : on_server(op.path);
    }
  }
  jobs_.emplace_back(std::move(job));
  deliver_finished();
}

void Pipeline::audit_watches(std::function<void()> done) {
  std::vector<Read> watches = watches_.to_audit(audits_++);
  ReadBatch batch;
  for (const Read& watch : watches) {
    batch.reads.push_back({Read::Kind::Exists, watch.path});
  }
  batch.reads.push_back({Read::Kind::Exists, "/"});
  // A server sends a watch's event before any answer that shows the change.
  read(std::move(batch), nullptr,
       [this, watches = std::move(watches), done = std::move(done)](const ReadResults& results) {
         for (std::size_t index = 0; index < watches.size(); ++index) {
           const Read& watch = watches[index];
           if (watches_.has_missed(watch, results.nodes[index])) {
             on_change({on_server(watch.path),
                        watch.kind == Read::Kind::Children ? Change::Children : Change::Set});
           }
         }
         done();
       });
}

void Pipeline::on_answer(ZooKeeperHandle::Answer answer) {
  const Flight flight = flights_.front();
  flights_.pop_front();
  const Status status = answer.node.status;
  broken_ = broken_ || status == Status::ReplyLost || status == Status::SessionExpired;
  if (flight.multi != nullptr) {
    bytes_in_flight_ -= flight.bytes;
    flight.multi->result = {status, answer.failed_op};
  } else if (flight.read != nullptr) {
    --reads_in_flight_;
    take_read(flight, std::move(answer.node));
  }
  deliver_finished();
}

void Pipeline::on_change(const ZooKeeperHandle::Changed& changed) {
  const std::string path = changed.path == chroot_ ? "/" : changed.path.substr(chroot_.size());
  // Only the oldest job can have some of its answers and lack others.
  ReadJob* const oldest = jobs_.empty() ? nullptr : std::get_if<ReadJob>(&jobs_.front());
  for (WatchHandlerPtr& handler : watches_.fire(path, changed.change)) {
    if (oldest != nullptr && oldest->handler == handler && oldest->resume_step > sync_step + 1) {
      oldest->fired_early.push_back(path);
    } else {
      on_watch_(std::move(handler), path);
    }
  }
}

bool Pipeline::send() {
  if (broken_) {
    if (!flights_.empty()) {
      return true;
    }
    rewind();
    if (!handle_.sync()) {
      return false;
    }
    flights_.emplace_back();
  }
  for (; jobs_sent_ < jobs_.size(); ++jobs_sent_) {
    const Progress progress =
        std::visit([this](auto& job) { return send_job(job); }, jobs_[jobs_sent_]);
    if (progress != Progress::AllSent) {
      return progress == Progress::MustWait;
    }
  }
  return true;
}

Pipeline::Progress Pipeline::send_job(ReadJob& job) {
  for (; job.next_step <= job.batch.reads.size(); ++job.next_step) {
    if (flights_.size() >= max_flights) {
      return Progress::MustWait;
    }
    Flight flight{&job, job.next_step};
    bool sent = false;
    if (flight.step == sync_step) {
      sent = handle_.sync();
    } else if (job.nodes[flight.step - 1].status == Status::Rejected) {
      continue;
    } else {
      const Read& read = job.batch.reads[flight.step - 1];
      flight.watch = job.handler && watches_.reserve(read);
      sent = handle_.read(read, on_server(read.path), flight.watch);
    }
    if (!sent) {
      return Progress::HandleFailed;
    }
    flights_.push_back(flight);
    ++reads_in_flight_;
  }
  return Progress::AllSent;
}

Pipeline::Progress Pipeline::send_job(MultiJob& job) {
  if (job.result) {
    return Progress::AllSent;
  }
  if (reads_in_flight_ > 0 || flights_.size() >= max_flights ||
      bytes_in_flight_ >= max_flight_bytes) {
    return Progress::MustWait;
  }
  if (!handle_.multi(job.multi)) {
    return Progress::HandleFailed;
  }
  Flight& flight = flights_.emplace_back(Flight{.multi = &job});
  for (const Op& op : std::exchange(job.multi.ops, {})) {
    flight.bytes += op.bytes();
  }
  bytes_in_flight_ += flight.bytes;
  return Progress::AllSent;
}

void Pipeline::take_read(const Flight& flight, Node node) {
  ReadJob& job = *flight.read;
  if (flight.watch) {
    node.watched =
        watches_.settle(job.batch.reads[flight.step - 1], node, broken_ ? nullptr : job.handler);
  }
  if (broken_) {
    return;
  }
  if (flight.step != sync_step) {
    job.nodes[flight.step - 1] = std::move(node);
  }
  job.resume_step = flight.step + 1;
  --job.unanswered;
}

void Pipeline::rewind() {
  broken_ = false;
  jobs_sent_ = 0;
  for (auto& job : jobs_) {
    if (auto* const read = std::get_if<ReadJob>(&job)) {
      read->next_step = read->resume_step;
    }
  }
}

void Pipeline::deliver_finished() {
  while (!jobs_.empty()) {
    const auto* const reading = std::get_if<ReadJob>(&jobs_.front());
    if (reading != nullptr ? reading->unanswered > 0 : !std::get<MultiJob>(jobs_.front()).result) {
      return;
    }
    // It leaves the queue first, because its callback may add to that.
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    jobs_sent_ -= jobs_sent_ > 0 ? 1 : 0;
    if (auto* const read = std::get_if<ReadJob>(&job)) {
      read->done({Status::Ok, std::move(read->nodes)});
      for (std::string& path : read->fired_early) {
        on_watch_(read->handler, std::move(path));
      }
    } else if (const MultiJob& multi = std::get<MultiJob>(job); multi.result) {
      multi.done(*multi.result);
    }
  }
}

std::string Pipeline::on_server(const std::string& path) const {
  return path == "/" && !chroot_.empty() ? chroot_ : chroot_ + path;
}

} // namespace regent::store
