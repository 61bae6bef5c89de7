#pragma once

#include <functional>

namespace symscope::agent {

// A detached thread that takes none of the program's signals, and whose CUDA calls are the agent's own.
// False if the system refuses it.
bool startAgentThread(std::function<void()> body) noexcept;

} // namespace symscope::agent
