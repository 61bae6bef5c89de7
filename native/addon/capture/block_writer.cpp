#include "addon/capture/block_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <system_error>

namespace symscope::capture {
namespace {

constexpr std::size_t kBacklogBytes = 16 * kTargetBlockBytes;

} // namespace

BlockWriter::BlockWriter(wire::Descriptor file, std::string path, std::size_t maxQueuedBytes)
    : file_(std::move(file)), path_(std::move(path)), maxQueuedBytes_(maxQueuedBytes), thread_([this] { run(); }) {}

BlockWriter::~BlockWriter() { join(); }

void BlockWriter::write(Block block) { enqueue({Action::Write, std::move(block)}); }

void BlockWriter::writeToSuccessor(Block block) { enqueue({Action::WriteToSuccessor, std::move(block)}); }

void BlockWriter::rotate() {
  ++rotationsPending_;
  enqueue({Action::Rotate, {}});
}

void BlockWriter::waitUntilWritten() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this, given = jobsGiven_] { return jobsDone_ >= given; });
}

void BlockWriter::finish(Block end) {
  write(std::move(end));
  enqueue({Action::Finish, {}});
  join();
}

std::string BlockWriter::error() const {
  const std::lock_guard lock(mutex_);
  return error_;
}

void BlockWriter::enqueue(Job job) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return queuedBytes_ < maxQueuedBytes_ || closing_; });
  if (closing_) {
    return;
  }
  queuedBytes_ += job.block.payload.capacity();
  queue_.push_back(std::move(job));
  ++jobsGiven_;
  changed_.notify_all();
}

void BlockWriter::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return !queue_.empty() || closing_; });
    if (queue_.empty()) {
      break;
    }
    const Job job = std::move(queue_.front());
    queue_.pop_front();
    if (error_.empty()) {
      // A larger file is better than a slower program.
      const int level = queuedBytes_ > kBacklogBytes ? kHurriedLevel : kUsualLevel;
      lock.unlock();
      std::string failure;
      try {
        perform(job, level);
      } catch (const std::exception& error) {
        failure = error.what();
        discardSuccessor();
      }
      lock.lock();
      error_ = failure;
    }
    queuedBytes_ -= job.block.payload.capacity();
    ++jobsDone_;
    changed_.notify_all();
  }
  discardSuccessor();
}

void BlockWriter::perform(const Job& job, int level) {
  if (job.action == Action::Rotate) {
    startSuccessor();
    sinceRotation_ = 0;
    --rotationsPending_;
  } else if (job.action == Action::Finish) {
    file_.finish();
  } else {
    const auto frame = compress(job.block.payload, level);
    const StoredBlock stored{job.block.type, job.block.summary, frame, job.block.payload.size()};
    if (job.action == Action::Write) {
      const std::uint64_t sizeBefore = file_.sizeBytes();
      file_.append(stored);
      sinceRotation_ += file_.sizeBytes() - sizeBefore;
    }
    if (successor_) {
      successor_->append(stored);
    }
  }
  sizeBytes_ = file_.sizeBytes();
}

void BlockWriter::promoteSuccessor() {
  if (successorPath_.empty()) {
    // A link cannot replace a file, so the successor has a name of its own for a moment.
    const std::string name = ".symscope-next-" + std::to_string(std::random_device()());
    const std::string path = std::filesystem::path(path_).replace_filename(name);
    const std::string open = "/proc/self/fd/" + std::to_string(successor_->fd());
    if (linkat(AT_FDCWD, open.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
    successorPath_ = path;
  }
  if (std::rename(successorPath_.c_str(), path_.c_str()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  file_ = std::move(*successor_);
  successor_.reset();
  successorPath_.clear();
}

void BlockWriter::startSuccessor() {
  if (successor_) {
    promoteSuccessor();
  }
  // Without a name, it goes when this process does. Some file systems, NFS among them, have no such files.
  const std::filesystem::path folder = std::filesystem::absolute(path_).parent_path();
  wire::Descriptor file(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) {
    std::string path = folder / ".symscope-next-XXXXXX";
    file = wire::Descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!file) {
      throw std::system_error(errno, std::generic_category());
    }
    successorPath_ = path;
  }
  successor_.emplace(std::move(file)).copyDescriptionsFrom(file_);
}

void BlockWriter::discardSuccessor() {
  successor_.reset();
  if (!successorPath_.empty()) {
    unlink(successorPath_.c_str());
    successorPath_.clear();
  }
}

void BlockWriter::join() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) {
    thread_.join();
  }
}

} // namespace symscope::capture
