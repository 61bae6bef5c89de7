// Asking whether a process's GPU work can finish, and clearing up after an asker that was killed.
#pragma once

#include <atomic>
#include <chrono>
#include <string>

namespace symscope::idle_check {

using Clock = std::chrono::steady_clock;

struct Question {
  int pid = 0;
  std::chrono::milliseconds limit{0};
  std::string driverPath;
};

// What the asker leaves for the process that outlives it, in memory that they share.
struct Claim {
  // Set from before the request for the lock until the lock is known not to be ours.
  std::atomic<bool> mayHoldLock = false;
  // The target goes on with a request whose sender has died, and may become locked until then.
  Clock::time_point requestEnds;
};

// Writes one line for Symscope. False if Symscope has gone.
bool report(const std::string& line);

// Locks the process and unlocks it at once, many times, and gives the answer to report. Throws if the driver cannot be
// asked.
std::string ask(const Question& question, Claim& claim);

// Unlocks the process if it is locked, or becomes so by that time. False if it may still be locked.
bool releaseAbandonedLock(const Question& question, Clock::time_point requestEnds);

bool hasEnded(int pid);

} // namespace symscope::idle_check
