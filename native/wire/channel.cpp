#include "wire/channel.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace symscope::wire {
namespace {

constexpr int kSizeSeals = F_SEAL_SHRINK | F_SEAL_GROW;

[[noreturn]] void fail(const std::string& what, int code = errno) {
  throw std::system_error(code, std::generic_category(), what);
}

struct SocketAddress {
  sockaddr_un address{};
  socklen_t length = 0;

  explicit SocketAddress(const std::string& text) {
    if (text.empty() || text.size() >= sizeof address.sun_path) {
      fail("socket address " + text, ENAMETOOLONG);
    }
    address.sun_family = AF_UNIX;
    std::memcpy(address.sun_path, text.data(), text.size());
    if (text[0] == '@') {
      address.sun_path[0] = '\0';
    }
    length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + text.size());
  }

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
};

Descriptor openSocket() {
  Descriptor result(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (!result) {
    fail("socket");
  }
  return result;
}

struct alignas(cmsghdr) AttachmentSpace {
  std::array<char, CMSG_SPACE(sizeof(int))> bytes{};
};

} // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  const Descriptor previous(std::exchange(fd_, std::exchange(other.fd_, -1)));
  return *this;
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) {
    close(fd_);
  }
}

SharedMemory::SharedMemory(Descriptor descriptor, std::size_t sizeBytes) : descriptor_(std::move(descriptor)) {
  void* start = mmap(nullptr, sizeBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_.get(), 0);
  if (start == MAP_FAILED) {
    fail("mapping shared memory");
  }
  bytes_ = {static_cast<std::byte*>(start), sizeBytes};
}

SharedMemory::~SharedMemory() {
  if (!bytes_.empty()) {
    munmap(bytes_.data(), bytes_.size());
  }
}

SharedMemory SharedMemory::create(const char* name, std::size_t sizeBytes) {
  // `ulimit -f` holds for this memory too, and passing it would kill the process with SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeBytes) {
    fail("creating shared memory under this `ulimit -f`", EFBIG);
  }
  Descriptor descriptor(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!descriptor || ftruncate(descriptor.get(), static_cast<off_t>(sizeBytes)) != 0 ||
      fcntl(descriptor.get(), F_ADD_SEALS, kSizeSeals) != 0) {
    fail("creating shared memory");
  }
  return {std::move(descriptor), sizeBytes};
}

SharedMemory SharedMemory::adopt(Descriptor descriptor, std::size_t maxBytes) {
  struct stat status {};
  const int seals = fcntl(descriptor.get(), F_GET_SEALS);
  if (seals < 0 || fstat(descriptor.get(), &status) != 0) {
    fail("inspecting shared memory");
  }
  if ((seals & kSizeSeals) != kSizeSeals || status.st_size <= 0 ||
      static_cast<std::size_t>(status.st_size) > maxBytes) {
    fail("shared memory is unsealed or of a wrong size", EINVAL);
  }
  return {std::move(descriptor), static_cast<std::size_t>(status.st_size)};
}

Descriptor listenOn(const std::string& address) {
  const SocketAddress target(address);
  Descriptor result = openSocket();
  if (bind(result.get(), target.get(), target.length) != 0 || listen(result.get(), SOMAXCONN) != 0) {
    fail("listening on " + address);
  }
  return result;
}

Descriptor connectTo(const std::string& address) {
  const SocketAddress target(address);
  Descriptor result = openSocket();
  if (connect(result.get(), target.get(), target.length) != 0) {
    fail("connecting to " + address);
  }
  return result;
}

Peer peerOf(int socket) {
  ucred credentials{};
  socklen_t length = sizeof credentials;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &length) != 0) {
    fail("reading the peer's credentials");
  }
  return {credentials.pid, credentials.uid};
}

bool sendMessage(int socket, MessageType type, std::uint32_t subject, std::string_view body, int attachment) {
  MessageHeader header{.type = type, .subject = subject};
  std::array<iovec, 2> parts{{{&header, sizeof header}, {const_cast<char*>(body.data()), body.size()}}};
  AttachmentSpace space;
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  if (attachment >= 0) {
    message.msg_control = space.bytes.data();
    message.msg_controllen = space.bytes.size();
    cmsghdr* control = CMSG_FIRSTHDR(&message);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    control->cmsg_len = CMSG_LEN(sizeof attachment);
    std::memcpy(CMSG_DATA(control), &attachment, sizeof attachment);
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT)) >= 0;
}

std::optional<Message> receiveMessage(int socket) {
  Message result;
  result.body.resize(kMaxMessageBytes);
  std::array<iovec, 2> parts{{{&result.header, sizeof result.header}, {result.body.data(), result.body.size()}}};
  AttachmentSpace space;
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  message.msg_control = space.bytes.data();
  message.msg_controllen = space.bytes.size();
  const ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
  if (received < 0) {
    return std::nullopt;
  }
  if (const cmsghdr* control = CMSG_FIRSTHDR(&message); control != nullptr && control->cmsg_type == SCM_RIGHTS) {
    for (std::size_t at = 0; CMSG_LEN(at + sizeof(int)) <= control->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(control) + at, sizeof fd);
      result.attachment = Descriptor(fd);
    }
  }
  if (static_cast<std::size_t>(received) < sizeof result.header || result.header.magic != kMagic) {
    return std::nullopt;
  }
  result.body.resize(static_cast<std::size_t>(received) - sizeof result.header);
  return result;
}

} // namespace symscope::wire
