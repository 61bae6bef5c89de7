// Watches the host's stand-ins for symbols, since host code that assigns to one changes nothing on the GPU.
#pragma once

#include <map>
#include <mutex>
#include <unordered_set>

#include "agent/host/stand_in_file.h"
#include "agent/link/journal.h"
#include "agent/state/region.h"

namespace symscope::agent {

struct NamedRegion {
  RegionPtr region;
  std::string_view elfName;
};

// Call these without the agent's lock. None is on the path of a kernel's later launches.
class StandIns {
public:
  StandIns(std::mutex& lock, Journal& journal) : lock_(lock), journal_(journal) {}

  // Through the symbol table of the image that holds the module's code.
  void findAll(std::uint64_t codeAddress, std::span<const NamedRegion> symbols);
  // A stripped program shows a stand-in only when it hands it to the runtime, and this thread is in such a call.
  static inline thread_local std::uint64_t givenToRuntime = 0;
  void learnGiven(const RegionPtr& region);

  [[nodiscard]] bool holds(std::uint64_t address) const;
  // Records what the host has written to those of one module, or with null of all, since the last look.
  void look(const Module* module);

private:
  struct Watched {
    RegionPtr region;
    StandInPlace place;
    std::string lastSeen;
    int reports = 0;
  };

  void add(const RegionPtr& region, StandInPlace place);
  void report(Watched& watched, std::string_view bytes);

  std::mutex& lock_;
  Journal& journal_;
  std::unordered_set<std::uint32_t> knownRegions_;
  std::vector<Watched> watched_;
  std::map<std::uint64_t, std::uint64_t> startsByEnd_;
  std::uint64_t bytesLookedAt_ = 0;
};

} // namespace symscope::agent
