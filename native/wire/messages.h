// The control channel: a SOCK_SEQPACKET Unix socket that carries the rings as sealed memfds.
// They need no room in /dev/shm, leave no file behind, and each side sees the other's death as EOF.
#pragma once

#include <atomic>
#include <cstdint>

#include "wire/version.h"

namespace symscope::wire {

// Names the recorder's socket in the target's environment. A leading '@' means the abstract namespace.
inline constexpr const char* kSocketVariable = "SYMSCOPE_SOCKET";

// An agent on standby listens on a socket whose name starts with this.
inline constexpr const char* kStandbyPrefix = "@symscope-standby-";

enum class MessageType : std::uint32_t {
  Hello = 1,      // agent: carries the host ring. subject: its process id
  Welcome = 2,    // recorder: carries the SessionPage. Body: settings
  DeviceRing = 3, // agent: carries a device ring. subject: its context
  Command = 4,    // recorder: body: fields
  Report = 5,     // agent: body: fields
  Attach = 6,     // to an agent on standby: body: the recorder's socket
};

// A body is a run of "key=value" texts, each ended by a NUL. A key may repeat.
struct MessageHeader {
  std::uint32_t magic = kMagic;
  std::uint32_t version = kVersion;
  MessageType type{};
  std::uint32_t subject = 0;
};
static_assert(sizeof(MessageHeader) == 16);

inline constexpr std::uint32_t kMaxMessageBytes = 64 * 1024;

// Shared by every process of one recording, so that entity ids never collide. 0 is no id.
struct SessionPage {
  std::atomic<std::uint32_t> lastEntityId;
};

} // namespace symscope::wire
