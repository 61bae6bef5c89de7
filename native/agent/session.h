// The start and end of a recording in this process.
#pragma once

#include <string>

namespace symscope::agent {

// Never throws: whatever goes wrong, the program runs on.
void startRecording(const std::string& socketAddress) noexcept;

} // namespace symscope::agent
