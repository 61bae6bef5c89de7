// Describes the host side of the target to the recorder: its images, call stacks and memory map.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/link/journal.h"

namespace symscope::agent {

struct ImageAddress {
  std::uint32_t image;
  std::uint64_t linkAddress;
};

// Call these without the agent's lock: they use the loader's, which a thread in a library's constructor holds.
class HostFacts {
public:
  HostFacts(std::mutex& lock, Journal& journal, std::uint32_t process)
      : lock_(lock), journal_(journal), process_(process) {}

  // The id of the calling thread's stack, as a `site` entity.
  std::uint32_t currentSite();
  std::optional<ImageAddress> locate(std::uint64_t address);
  // Writes a `hostMap` if it has changed. Unless forced, it does so at most a few times a second.
  void describeMemory(bool force);

private:
  struct Image {
    std::uint32_t id;
    std::string path;
    std::uint64_t loadBias;
    std::uint64_t start;
    std::uint64_t end;
    bool plumbing;
  };

  void refreshImages();
  [[nodiscard]] const Image* imageAt(std::uint64_t address) const;

  std::mutex& lock_;
  Journal& journal_;
  std::uint32_t process_;
  std::map<std::uint64_t, Image> imagesByEnd_;
  std::atomic<std::uint64_t> loaderChanges_ = 0;
  std::map<std::vector<std::uint64_t>, std::uint32_t> sites_;
  std::atomic<std::uint64_t> nextMapNs_ = 0;
  std::string lastMap_;
  int mapsWritten_ = 0;
};

std::string executablePath();

// The fields of the `process` entity that come from the system.
Json describeProcess(std::uint32_t id);

} // namespace symscope::agent
