#include "binary/truncation_guard.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>

namespace symscope::binary {

struct TruncationGuard::Slot {
  std::atomic<std::uintptr_t> start;
  std::atomic<std::uintptr_t> end;
  std::atomic<bool> tripped;
};

namespace {

// A signal handler may take no lock. Mappings beyond this many at once go unguarded.
std::array<TruncationGuard::Slot, 4096> slots;
struct sigaction earlierAction;
std::uintptr_t pageBytes;

void onBusError(int number, siginfo_t* info, void* /*context*/) {
  const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
  const bool isFault = info->si_code > 0;
  for (TruncationGuard::Slot& slot : slots) {
    const std::uintptr_t end = slot.end;
    if (!isFault || address >= end || address < slot.start || slot.end != end) {
      continue;
    }
    slot.tripped = true;
    const std::uintptr_t page = address & ~(pageBytes - 1);
    if (mmap(reinterpret_cast<void*>(page), end - page, PROT_READ | PROT_WRITE,
             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED) {
      return;
    }
  }
  // Not ours. A fault happens again on return, and then meets what was there before.
  sigaction(number, &earlierAction, nullptr);
  if (!isFault) {
    raise(number);
  }
}

} // namespace

void TruncationGuard::installHandler() {
  static std::once_flag once;
  std::call_once(once, [] {
    pageBytes = sysconf(_SC_PAGESIZE);
    struct sigaction action {};
    action.sa_sigaction = onBusError;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, &earlierAction);
  });
}

TruncationGuard::TruncationGuard(std::span<std::uint8_t> mapping) {
  const auto start = reinterpret_cast<std::uintptr_t>(mapping.data());
  for (Slot& slot : slots) {
    if (std::uintptr_t free = 0; slot.start.compare_exchange_strong(free, start)) {
      slot.tripped = false;
      slot.end = start + mapping.size();
      slot_ = &slot;
      return;
    }
  }
}

TruncationGuard::~TruncationGuard() {
  if (slot_ != nullptr) {
    slot_->end = 0;
    slot_->start = 0;
  }
}

bool TruncationGuard::hasTripped() const { return slot_ != nullptr && slot_->tripped; }

} // namespace symscope::binary
