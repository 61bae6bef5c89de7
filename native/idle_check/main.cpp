// gpu-idle-check ask|release PID LIMIT_MS LIBCUDA
//
// Asks the driver whether a process's GPU work can finish, by locking and unlocking the process. A lock outlives its
// holder, so this runs apart from Symscope and as two processes: the asker, which unlocks, and its guard, which unlocks
// if the asker dies. `release` does the guard's work when both have died.
// It writes `locking` before each request for the lock, and then one answer. electron/core/platform/idle-check.ts reads
// them.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <system_error>
#include <thread>

#include "idle_check/question.h"

namespace symscope::idle_check {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kTurnLimit{2};

// The child has a session of its own, which signals for the parent's terminal or process group do not reach.
int forkApart() {
  const int child = fork();
  if (child < 0) {
    throw std::system_error(errno, std::generic_category(), "starting a process");
  }
  if (child == 0) {
    setsid();
  }
  return child;
}

// Keeps two Symscopes from asking one process at once, when either could take the other's lock for its own.
// It is a file lock on a folder that only the process's user may open, and the asker shares it with its guard.
class Turn {
public:
  explicit Turn(int pid) : folder_(open(("/proc/" + std::to_string(pid) + "/fd").c_str(), O_RDONLY | O_CLOEXEC)) {}

  [[nodiscard]] bool take() const {
    for (const auto deadline = Clock::now() + kTurnLimit; Clock::now() < deadline; std::this_thread::sleep_for(5ms)) {
      if (flock(folder_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
        return true;
      }
    }
    return false;
  }

  // A process that has loaded the driver may be slow to exit, and the next question need not wait for that.
  void endWith(const std::string& answer) const {
    flock(folder_, LOCK_UN);
    report(answer);
  }

private:
  int folder_;
};

Claim& sharedClaim() {
  void* memory = mmap(nullptr, sizeof(Claim), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "sharing memory");
  }
  return *new (memory) Claim;
}

// False if the asker did not live to answer.
bool awaitAsker(int asker, int target) {
  int status = 0;
  while (waitpid(asker, &status, WNOHANG) == 0) {
    // The driver may wait for ever for the reply of a process that has ended.
    if (hasEnded(target)) {
      kill(asker, SIGKILL);
    }
    std::this_thread::sleep_for(5ms);
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

void askUnderGuard(const Question& question) {
  const Turn turn(question.pid);
  if (!turn.take()) {
    report("asked");
    return;
  }
  Claim& claim = sharedClaim();
  const int asker = forkApart();
  if (asker == 0) {
    turn.endWith(ask(question, claim));
  } else if (!awaitAsker(asker, question.pid)) {
    turn.endWith(!claim.mayHoldLock || releaseAbandonedLock(question, claim.requestEnds) ? "interrupted" : "stuck");
  }
}

void release(const Question& question) {
  const Clock::time_point requestEnds = Clock::now() + question.limit;
  const Turn turn(question.pid);
  // It goes on without the turn too, rather than leave the process locked.
  static_cast<void>(turn.take());
  turn.endWith(releaseAbandonedLock(question, requestEnds) ? "interrupted" : "stuck");
}

} // namespace
} // namespace symscope::idle_check

int main(int count, char** arguments) {
  using namespace symscope::idle_check;
  const std::string_view task = count == 5 ? arguments[1] : "";
  const int pid = count == 5 ? std::atoi(arguments[2]) : 0;
  // To the driver, a limit of 0 means none.
  const std::chrono::milliseconds limit(count == 5 ? std::atoi(arguments[3]) : 0);
  if ((task != "ask" && task != "release") || pid <= 0 || limit.count() <= 0) {
    std::fputs("`symscope attach` runs this. Usage: gpu-idle-check ask|release PID LIMIT_MS LIBCUDA\n", stderr);
    return 2;
  }
  // It ends by itself, and sooner only by SIGKILL.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  try {
    // As an orphan it is spared when Symscope is killed with all its descendants.
    if (forkApart() == 0) {
      (task == "ask" ? askUnderGuard : release)({pid, limit, arguments[4]});
    }
  } catch (const std::exception& error) {
    report(std::string("unavailable ") + error.what());
  }
  return 0;
}
