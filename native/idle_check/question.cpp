#include "idle_check/question.h"

#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <thread>

#include "idle_check/checkpoint.h"

namespace symscope::idle_check {
namespace {

using namespace std::chrono_literals;

// The target starts to count its time limit a little later than the asker does.
constexpr std::chrono::seconds kRequestGrace{1};
// One answer is about one moment. A program whose kernels now and then wait for its later calls fails one of many.
constexpr std::chrono::milliseconds kAskingTime{400};
constexpr std::chrono::milliseconds kPause{3};

[[noreturn]] void failWith(Result result) {
  throw std::runtime_error("it gave CUDA error " + std::to_string(static_cast<int>(result)));
}

bool unlockBy(const Checkpoint& checkpoint, int pid, Clock::time_point deadline) {
  for (;; std::this_thread::sleep_for(5ms)) {
    const bool isLastLook = Clock::now() > deadline;
    State state = State::Running;
    const bool isKnown = checkpoint.getState(state) == Result::Success;
    if (hasEnded(pid) || (isKnown && state == State::Locked && checkpoint.unlock() == Result::Success)) {
      return true;
    }
    // Only the holder of a lock takes a checkpoint, so the lock was another tool's.
    if (isKnown && state != State::Running && state != State::Locked) {
      return true;
    }
    if (isLastLook) {
      return isKnown && state == State::Running;
    }
  }
}

std::string askOnce(const Checkpoint& checkpoint, const Question& question, Claim& claim) {
  // The process is not held up for an answer that nobody waits for.
  if (!report("locking")) {
    return "interrupted";
  }
  claim.requestEnds = Clock::now() + question.limit;
  claim.mayHoldLock = true;
  const Result result = checkpoint.lock(question.limit);
  const bool isFree = result != Result::Success || checkpoint.unlock() == Result::Success ||
                      unlockBy(checkpoint, question.pid, Clock::now() + kRequestGrace);
  claim.mayHoldLock = false;
  switch (result) {
  case Result::Success:
    return isFree ? "idle" : "stuck";
  case Result::NotReady:
    return "busy";
  case Result::IllegalState:
    return "locked";
  }
  failWith(result);
}

} // namespace

bool report(const std::string& line) {
  const std::string text = line + '\n';
  return write(STDOUT_FILENO, text.data(), text.size()) == std::ssize(text);
}

bool hasEnded(int pid) { return kill(pid, 0) != 0 && errno == ESRCH; }

std::string ask(const Question& question, Claim& claim) {
  const Checkpoint checkpoint(question.driverPath, question.pid);
  State state = State::Running;
  if (const Result result = checkpoint.getState(state); result != Result::Success) {
    failWith(result);
  }
  if (state != State::Running) {
    return state == State::Locked ? "locked" : "checkpointed";
  }
  const Clock::time_point end = Clock::now() + kAskingTime;
  std::string answer = askOnce(checkpoint, question, claim);
  while (answer == "idle" && Clock::now() < end) {
    std::this_thread::sleep_for(kPause);
    answer = askOnce(checkpoint, question, claim);
  }
  return answer;
}

bool releaseAbandonedLock(const Question& question, Clock::time_point requestEnds) {
  try {
    const Checkpoint checkpoint(question.driverPath, question.pid);
    return unlockBy(checkpoint, question.pid, std::max(requestEnds, Clock::now()) + kRequestGrace);
  } catch (const std::runtime_error&) {
    return false;
  }
}

} // namespace symscope::idle_check
