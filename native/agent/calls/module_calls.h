#pragma once

#include <cstdint>

namespace symscope::agent {

// The program has been given this address, so any kernel may now write the symbol there.
void noteAddressTaken(std::uint64_t address);

} // namespace symscope::agent
