// The code that a borrowed thread runs. It saves and restores everything itself, so the tracer lets go
// before it starts: whenever Symscope is killed, the thread either never left its place or finds its way back.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace symscope::attach {

// The stack pointer points here when the stub starts. The stub's offsets follow this layout.
struct StubFrame {
  std::uint64_t resumeAddress;
  std::uint64_t errnoLocation;
  std::uint64_t dlopen;
  std::uint64_t dlsym;
  std::uint64_t dlerror;
  // The stub sets these two if it fails: kStubFailed, and the loader's message.
  std::uint64_t outcome;
  std::uint64_t errorText;
  std::array<char, 32> entry;
  std::array<char, 112> argument;
  std::array<char, 4096> library;
};
static_assert(offsetof(StubFrame, entry) == 56 && offsetof(StubFrame, library) == 200 && sizeof(StubFrame) == 4296);

// Below the stack pointer, where a function may keep data without moving it.
inline constexpr std::uint64_t kRedZoneBytes = 128;
inline constexpr std::uint64_t kStubFailed = 0x5C09EFA1;

// Position-independent: dlsym(dlopen(library), entry)(argument).
std::span<const std::byte> stubCode();

} // namespace symscope::attach
