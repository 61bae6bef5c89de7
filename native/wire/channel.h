// Sending and receiving the messages of messages.h, and the shared memory that they carry.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "wire/messages.h"

namespace symscope::wire {

class Descriptor {
public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

private:
  int fd_ = -1;
};

// Functions here throw std::system_error when the system refuses.
class SharedMemory {
public:
  // Zero-filled and sealed at its size, so that a peer cannot shrink it under the mapping.
  static SharedMemory create(const char* name, std::size_t sizeBytes);
  // Refuses memory that is not sealed, or is larger than maxBytes.
  static SharedMemory adopt(Descriptor descriptor, std::size_t maxBytes);

  SharedMemory(SharedMemory&& other) noexcept
      : descriptor_(std::move(other.descriptor_)), bytes_(std::exchange(other.bytes_, {})) {}
  SharedMemory& operator=(SharedMemory&&) = delete;
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  [[nodiscard]] int fd() const { return descriptor_.get(); }

private:
  SharedMemory(Descriptor descriptor, std::size_t sizeBytes);

  Descriptor descriptor_;
  std::span<std::byte> bytes_;
};

struct Message {
  MessageHeader header;
  std::string body;
  Descriptor attachment;
};

Descriptor listenOn(const std::string& address);
Descriptor connectTo(const std::string& address);

struct Peer {
  int pid;
  unsigned uid;
};
Peer peerOf(int socket);

// False when the peer is gone or its queue is full. Never blocks and never raises SIGPIPE.
bool sendMessage(int socket, MessageType type, std::uint32_t subject, std::string_view body = {}, int attachment = -1);

// Blocks if the socket does. Empty at end of file, or when what came is not a message.
std::optional<Message> receiveMessage(int socket);

} // namespace symscope::wire
