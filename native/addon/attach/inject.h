// Makes a running process load a library and call one function of it.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace symscope::attach {

struct Injection {
  int pid = 0;
  std::string library;
  std::string entry;
  std::string argument;
  std::chrono::milliseconds limit{0};
};

// Returns once a thread is on its way, with the address for loadFailure. Throws AttachError, and has then
// changed nothing that the process uses. Call it on a thread that ends afterwards.
std::uint64_t inject(const Injection& injection);

// The loader's message, if the library could not be loaded. Empty otherwise.
std::string loadFailure(int pid, std::uint64_t frameAddress);

} // namespace symscope::attach
