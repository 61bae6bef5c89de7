// What the agent tells the recorder about its control; docs/wire.md lists the reports.
#pragma once

#include <initializer_list>
#include <string>

#include "wire/channel.h"

namespace symscope::agent {

// The recorder passes it on once all that came before it is in the capture.
inline bool sendReport(const wire::Descriptor& socket,
                       std::initializer_list<std::pair<std::string_view, std::string>> fields) {
  constexpr std::size_t kMaxValueBytes = 16 << 10;
  std::string body;
  for (const auto& [key, value] : fields) {
    body.append(key).append("=").append(value, 0, kMaxValueBytes).push_back('\0');
  }
  return wire::sendMessage(socket.get(), wire::MessageType::Report, 0, body);
}

} // namespace symscope::agent
