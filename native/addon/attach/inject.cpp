#include "addon/attach/inject.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "addon/attach/remote_image.h"
#include "addon/attach/stopped_thread.h"
#include "addon/attach/stub.h"

namespace symscope::attach {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kNeededStackBytes = 128 << 10;
constexpr std::size_t kStubRoomBytes = 256;
constexpr std::size_t kMaxErrorBytes = 1024;

// Neither the allocator nor the loader ever sleeps in one of these.
constexpr std::array<std::uint64_t, 20> kHarmlessWaits{
    SYS_poll,      SYS_ppoll,           SYS_select, SYS_pselect6, SYS_epoll_wait,      SYS_epoll_pwait,  SYS_pause,
    SYS_nanosleep, SYS_clock_nanosleep, SYS_read,   SYS_recvfrom, SYS_recvmsg,         SYS_accept,       SYS_accept4,
    SYS_wait4,     SYS_waitid,          SYS_readv,  SYS_msgrcv,   SYS_rt_sigtimedwait, SYS_rt_sigsuspend};

bool isLoader(const Mapping& mapping) { return mapping.name().starts_with("ld-"); }

bool isCLibrary(const Mapping& mapping) {
  const std::string_view name = mapping.name();
  return name.starts_with("libc.so") || name.starts_with("libc-") || name.starts_with("libdl.so") ||
         name.starts_with("libdl-") || name.starts_with("libpthread");
}

const Mapping* mappingAt(const std::vector<Mapping>& mappings, std::uint64_t address) {
  const auto found = std::ranges::upper_bound(mappings, address, {}, &Mapping::end);
  return found != mappings.end() && found->start <= address ? &*found : nullptr;
}

struct Thread {
  int id;
  bool sleeps;
};

std::string statusField(const std::string& status, const std::string& name) {
  const std::size_t at = status.find('\n' + name + ":\t");
  const std::size_t start = at + name.size() + 3;
  return at == std::string::npos ? "" : status.substr(start, status.find('\n', start) - start);
}

// Sleeping ones first, and the main thread, which takes the program's signals, last among its like.
std::vector<Thread> threadsWorthTrying(const RemoteProcess& process) {
  std::vector<Thread> threads;
  std::error_code error;
  for (const auto& entry :
       std::filesystem::directory_iterator("/proc/" + std::to_string(process.pid()) + "/task", error)) {
    const int id = std::stoi(entry.path().filename());
    const std::string status = process.readFile("task/" + std::to_string(id) + "/status");
    const std::string state = statusField(status, "State");
    // Node would take the stop of its own child for that child's exit.
    const bool isOwnChild = id == process.pid() && statusField(status, "PPid") == std::to_string(getpid());
    // A shadow stack would refuse the stub's return.
    const bool hasShadowStack = statusField(status, "x86_Thread_features").find("shstk") != std::string::npos;
    // A former agent's thread may be about to end.
    if ((state.starts_with('S') || state.starts_with('R')) && !isOwnChild && !hasShadowStack &&
        statusField(status, "TracerPid") == "0" && !status.starts_with("Name:\tsymscope")) {
      threads.push_back({id, state.starts_with('S')});
    }
  }
  if (error) {
    throw AttachError("gone", error.message());
  }
  std::ranges::stable_sort(threads, {},
                           [&](const Thread& thread) { return std::pair(!thread.sleeps, thread.id == process.pid()); });
  return threads;
}

class Injector {
public:
  explicit Injector(const Injection& injection) : process_(injection.pid), mappings_(process_.mappings()) {
    fill(frame_.entry, injection.entry);
    fill(frame_.argument, injection.argument);
    fill(frame_.library, injection.library);
    frame_.errnoLocation = libraryFunction("__errno_location");
    frame_.dlopen = libraryFunction("dlopen");
    frame_.dlsym = libraryFunction("dlsym");
    frame_.dlerror = libraryFunction("dlerror");
    stubAddress_ = findRoomForStub();
  }

  std::uint64_t run(std::chrono::milliseconds limit) {
    const auto start = std::chrono::steady_clock::now();
    for (auto waited = 0ns; waited < limit; waited = std::chrono::steady_clock::now() - start) {
      // Running code is a last resort: a thread there may be in a callback from the loader.
      const bool mayBeRunning = waited > limit / 4;
      mappings_ = process_.mappings();
      for (const Thread& thread : threadsWorthTrying(process_)) {
        if (thread.sleeps || mayBeRunning) {
          if (const StoppedThread stopped(thread.id, 200ms); stopped && isSafe(stopped, mayBeRunning)) {
            return divert(stopped);
          }
        }
      }
      std::this_thread::sleep_for(10ms);
    }
    throw AttachError("noSafePoint", "no thread reached a safe point");
  }

private:
  template <std::size_t Size>
  static void fill(std::array<char, Size>& field, const std::string& text) {
    if (text.size() >= Size) {
      throw AttachError("failed", text + " is too long");
    }
    text.copy(field.data(), text.size());
  }

  [[nodiscard]] std::uint64_t libraryFunction(const char* name) const {
    for (const Mapping& mapping : mappings_) {
      const auto image = isCLibrary(mapping) ? RemoteImage::at(process_, mapping) : std::nullopt;
      if (const std::uint64_t address = image ? image->function(name) : 0) {
        return address;
      }
    }
    throw AttachError("noLoader", std::string("its C library has no ") + name);
  }

  // Mapping a page would take a system call under the tracer, and dying then would leave the thread lost.
  [[nodiscard]] std::uint64_t findRoomForStub() const {
    for (const bool wantsCLibrary : {true, false}) {
      for (const Mapping& mapping : mappings_) {
        const auto image = isCLibrary(mapping) == wantsCLibrary ? RemoteImage::at(process_, mapping) : std::nullopt;
        const std::uint64_t address = image ? image->spareCode(kStubRoomBytes) : 0;
        if (const Mapping* code = mappingAt(mappings_, address);
            code && code->executable && code->path == mapping.path) {
          return address;
        }
      }
    }
    throw AttachError("failed", "it has no room for the code that loads the agent");
  }

  [[nodiscard]] bool mayHoldAllocatorOrLoader(const Mapping& code) const {
    const auto first = std::ranges::find(mappings_, code.path, &Mapping::path);
    const std::optional<RemoteImage> image = RemoteImage::at(process_, *first);
    return !image || isLoader(code) || isCLibrary(code) || image->function("malloc") != 0;
  }

  [[nodiscard]] bool isSafe(const StoppedThread& thread, bool mayBeRunning) const {
    const user_regs_struct& registers = thread.registers();
    const Mapping* code = mappingAt(mappings_, registers.rip);
    const Mapping* stack = mappingAt(mappings_, registers.rsp);
    if (code == nullptr || stack == nullptr || isLoader(*code) || registers.rip - stubAddress_ < kStubRoomBytes) {
      return false;
    }
    // Only the main stack grows, and only the thread itself can make it.
    const std::uint64_t neededBytes = stack->path == "[stack]" ? 2 * sizeof(StubFrame) : kNeededStackBytes;
    if (registers.rsp - stack->start < neededBytes || stack->path == "[heap]") {
      return false;
    }
    const std::optional<std::uint64_t> call = thread.interruptedCall();
    if (!call) {
      return mayBeRunning && !mayHoldAllocatorOrLoader(*code);
    }
    // The C library waits for its own locks with FUTEX_WAIT, and for conditions, semaphores and threads with a bit set.
    if (*call == SYS_futex) {
      return (registers.rsi & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET && isCLibrary(*code);
    }
    // Only a wait with a time limit is restarted so, and those locks have none.
    return *call == SYS_restart_syscall || std::ranges::count(kHarmlessWaits, *call) != 0;
  }

  // Setting the registers is the one step that commits.
  std::uint64_t divert(const StoppedThread& thread) {
    user_regs_struct registers = thread.registersOnResuming();
    frame_.resumeAddress = std::exchange(registers.rip, stubAddress_);
    registers.rsp -= kRedZoneBytes + sizeof frame_;
    process_.write(registers.rsp, std::as_bytes(std::span(&frame_, 1)));
    process_.write(stubAddress_, stubCode());
    thread.setRegisters(registers);
    return registers.rsp;
  }

  RemoteProcess process_;
  std::vector<Mapping> mappings_;
  StubFrame frame_{};
  std::uint64_t stubAddress_ = 0;
};

} // namespace

std::uint64_t inject(const Injection& injection) {
  if (stubCode().size() > kStubRoomBytes || !__builtin_cpu_supports("avx")) {
    throw AttachError("failed", "this processor cannot save a thread's state as attaching needs");
  }
  return Injector(injection).run(injection.limit);
}

std::string loadFailure(int pid, std::uint64_t frameAddress) {
  try {
    const RemoteProcess process(pid);
    if (process.load<std::uint64_t>(frameAddress + offsetof(StubFrame, outcome)) != kStubFailed) {
      return {};
    }
    const std::string text =
        process.read(process.load<std::uint64_t>(frameAddress + offsetof(StubFrame, errorText)), kMaxErrorBytes);
    return text.empty() || text[0] == '\0' ? "the loader gave no reason" : text.substr(0, text.find('\0'));
  } catch (const AttachError&) {
    return {};
  }
}

} // namespace symscope::attach
