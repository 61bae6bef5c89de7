#include "addon/attach/stopped_thread.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <thread>

namespace symscope::attach {
namespace {

// The kernel's own error numbers, which only a tracer sees.
constexpr long long kRestartSys = -512;
constexpr long long kRestartUnlessHandled = -514;
constexpr long long kRestartBlock = -516;
constexpr int kSyscallInstructionBytes = 2;

// After a stop these fail with EINTR although no signal came; see signal(7).
constexpr std::array<std::uint64_t, 12> kCallsThatFailOnStop{
    SYS_epoll_wait, SYS_epoll_pwait, 441 /* epoll_pwait2 */, SYS_rt_sigtimedwait, SYS_semop,
    SYS_semtimedop, SYS_read,        SYS_recvfrom,           SYS_recvmsg,         SYS_accept,
    SYS_accept4,    SYS_io_getevents};

long long resultOf(const user_regs_struct& registers) { return static_cast<long long>(registers.rax); }

bool isInSystemCall(const user_regs_struct& registers) { return static_cast<long long>(registers.orig_rax) >= 0; }

} // namespace

StoppedThread::StoppedThread(int thread, std::chrono::milliseconds limit) : thread_(thread) {
  if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) {
    if (errno == ESRCH) {
      return;
    }
    failWithErrno("tracing it");
  }
  ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  const auto deadline = std::chrono::steady_clock::now() + limit;
  int status = 0;
  pid_t changed = 0;
  while ((changed = waitpid(thread, &status, __WALL | WNOHANG)) == 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  stopped_ = changed == thread && WIFSTOPPED(status);
  if (!stopped_) {
    return;
  }
  const bool isOurStop = status >> 16 == PTRACE_EVENT_STOP;
  pendingSignal_ = isOurStop ? 0 : WSTOPSIG(status);
  usable_ = isOurStop && WSTOPSIG(status) == SIGTRAP && ptrace(PTRACE_GETREGS, thread, nullptr, &registers_) == 0;
  if (usable_ && resultOf(registers_) == -EINTR && std::ranges::count(kCallsThatFailOnStop, registers_.orig_rax) != 0) {
    registers_.rax = kRestartUnlessHandled;
    ptrace(PTRACE_SETREGS, thread, nullptr, &registers_);
  }
}

StoppedThread::~StoppedThread() {
  if (stopped_) {
    ptrace(PTRACE_DETACH, thread_, nullptr, static_cast<long>(pendingSignal_));
  }
}

std::optional<std::uint64_t> StoppedThread::interruptedCall() const {
  const long long result = resultOf(registers_);
  const bool restarts = (result <= kRestartSys && result >= kRestartUnlessHandled) || result == kRestartBlock;
  return isInSystemCall(registers_) && restarts ? std::optional<std::uint64_t>(registers_.orig_rax) : std::nullopt;
}

user_regs_struct StoppedThread::registersOnResuming() const {
  user_regs_struct registers = registers_;
  if (const std::optional<std::uint64_t> call = interruptedCall()) {
    // restart_syscall knows how much of a sleep is left.
    registers.rax = resultOf(registers_) == kRestartBlock ? SYS_restart_syscall : *call;
    registers.rip -= kSyscallInstructionBytes;
  }
  registers.orig_rax = ~0ULL;
  return registers;
}

void StoppedThread::setRegisters(const user_regs_struct& registers) const {
  if (ptrace(PTRACE_SETREGS, thread_, nullptr, &registers) != 0) {
    failWithErrno("setting a thread's registers");
  }
}

} // namespace symscope::attach
