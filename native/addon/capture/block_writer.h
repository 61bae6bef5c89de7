// Compresses and writes blocks, in order, on a thread of its own.
//
// To keep only the end of a run, blocks also go to a successor: a hidden file that begins with all that is needed to
// stand alone. At the next rotation it replaces the capture. So the capture is an ordinary one at every moment, and
// no large copy ever holds up the recording.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "addon/capture/block_file.h"

namespace symscope::capture {

// Any thread may call any method. After a failure to write, blocks are discarded and `error` says why.
class BlockWriter {
public:
  // `path` names `file`. Throws std::system_error if not even the header can be written.
  BlockWriter(wire::Descriptor file, std::string path, std::size_t maxQueuedBytes);
  BlockWriter(const BlockWriter&) = delete;
  BlockWriter& operator=(const BlockWriter&) = delete;
  BlockWriter(BlockWriter&&) = delete;
  BlockWriter& operator=(BlockWriter&&) = delete;
  ~BlockWriter();

  // These wait while the queue is full.
  void write(Block block);
  void writeToSuccessor(Block block);
  void rotate();
  // Returns once the blocks given so far are in the file.
  void waitUntilWritten();
  // Writes the end block and the index, and waits for them.
  void finish(Block end);

  [[nodiscard]] std::uint64_t sizeBytes() const { return sizeBytes_; }
  // Counts only blocks given to `write`.
  [[nodiscard]] std::uint64_t bytesSinceRotation() const { return rotationsPending_ > 0 ? 0 : sinceRotation_.load(); }
  [[nodiscard]] std::string error() const;

private:
  enum class Action : std::uint8_t { Write, WriteToSuccessor, Rotate, Finish };
  struct Job {
    Action action;
    Block block;
  };

  void enqueue(Job job);
  void run();
  void perform(const Job& job, int level);
  void promoteSuccessor();
  void startSuccessor();
  void discardSuccessor();
  void join();

  BlockFile file_;
  std::string path_;
  std::optional<BlockFile> successor_;
  std::string successorPath_;
  std::size_t maxQueuedBytes_;
  std::atomic<std::uint64_t> sizeBytes_ = 0;
  std::atomic<std::uint64_t> sinceRotation_ = 0;
  std::atomic<int> rotationsPending_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> queue_;
  std::size_t queuedBytes_ = 0;
  std::uint64_t jobsGiven_ = 0;
  std::uint64_t jobsDone_ = 0;
  bool closing_ = false;
  std::string error_;
  std::thread thread_;
};

} // namespace symscope::capture
