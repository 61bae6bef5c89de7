// Reading a mapped page that has been cut off its file raises SIGBUS, as when a program is rebuilt while it is read.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

namespace symscope::binary {

/// While it lives, such a page of the mapping reads as zeros instead.
class TruncationGuard {
public:
  /// Guards do nothing before this. It takes over SIGBUS, so it is not for use inside another's program.
  static void installHandler();

  explicit TruncationGuard(std::span<std::uint8_t> mapping);
  TruncationGuard(const TruncationGuard&) = delete;
  TruncationGuard& operator=(const TruncationGuard&) = delete;
  ~TruncationGuard();

  [[nodiscard]] bool hasTripped() const;

  struct Slot;

private:
  Slot* slot_ = nullptr;
};

} // namespace symscope::binary
