#include "agent/link/connection.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>

#include "wire/host_ring.h"

namespace symscope::agent {
namespace {

constexpr std::size_t kHostRingBytes = std::size_t{16} << 20;
constexpr std::size_t kMaxSessionPageBytes = std::size_t{1} << 20;
constexpr int kHandshakeMs = 5000;

} // namespace

Connection Connection::open(const std::string& address) {
  wire::Descriptor socket = wire::connectTo(address);
  if (wire::peerOf(socket.get()).uid != geteuid()) {
    throw std::runtime_error("the recorder belongs to another user");
  }
  auto ring = wire::SharedMemory::create("symscope-host-ring", wire::kRingHeaderBytes + kHostRingBytes);
  pollfd answer{.fd = socket.get(), .events = POLLIN};
  if (!wire::sendMessage(socket.get(), wire::MessageType::Hello, getpid(), {}, ring.fd()) ||
      TEMP_FAILURE_RETRY(poll(&answer, 1, kHandshakeMs)) != 1) {
    throw std::runtime_error("the recorder does not answer");
  }
  std::optional<wire::Message> welcome = wire::receiveMessage(socket.get());
  if (!welcome || welcome->header.type != wire::MessageType::Welcome || welcome->header.version != wire::kVersion) {
    throw std::runtime_error("the recorder refused this agent");
  }
  auto page = wire::SharedMemory::adopt(std::move(welcome->attachment), kMaxSessionPageBytes);
  // Otherwise launches would take the page faults.
  std::ranges::fill(ring.bytes().subspan(wire::kRingHeaderBytes), std::byte{0});
  return {std::move(socket), std::move(ring), std::move(page), Settings::parse(welcome->body)};
}

} // namespace symscope::agent
