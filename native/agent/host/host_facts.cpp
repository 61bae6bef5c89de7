#include "agent/host/host_facts.h"

#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <utility>

#include "agent/host/clock.h"
#include "agent/host/host_memory.h"

namespace symscope::agent {
namespace {

constexpr std::size_t kMaxFrames = 32;
constexpr std::size_t kMaxSites = 100000;
constexpr std::uint64_t kMapIntervalNs = 250'000'000;
constexpr int kMaxMaps = 256;

std::string realPath(const char* path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path, resolved.data()) != nullptr ? resolved.data() : path;
}

// Frames in these lie between every call and the agent, and say nothing about the program.
bool isPlumbing(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("libcuda.so") || name.starts_with("libcupti") || name.starts_with("libsymscope-agent");
}

std::vector<std::uint64_t> returnAddresses() {
  std::vector<std::uint64_t> addresses;
  addresses.reserve(kMaxFrames);
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& found = *static_cast<std::vector<std::uint64_t>*>(data);
        found.push_back(_Unwind_GetIP(frame));
        return found.size() < kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &addresses);
  return addresses;
}

std::uint64_t countLoaderChanges() {
  std::uint64_t changes = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        *static_cast<std::uint64_t*>(data) = info->dlpi_adds + info->dlpi_subs;
        return 1;
      },
      &changes);
  return changes;
}

Json commandLine() {
  Json words = Json::array();
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen("/proc/self/cmdline", "re"), std::fclose);
  std::string word;
  for (int character = 0; file && (character = std::fgetc(file.get())) != EOF;) {
    if (character == 0) {
      words.push(std::exchange(word, {}));
    } else {
      word += static_cast<char>(character);
    }
  }
  return words;
}

std::optional<int> rankFromLauncher() {
  // In the order of electron/cli/capture-name.ts, so that a capture's rank is the one in its name.
  for (const char* name :
       {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "RANK", "SLURM_PROCID"}) {
    const char* text = std::getenv(name);
    int rank = 0;
    if (text != nullptr && std::from_chars(text, text + std::strlen(text), rank).ec == std::errc{} && rank >= 0) {
      return rank;
    }
  }
  return std::nullopt;
}

} // namespace

std::string executablePath() { return realPath("/proc/self/exe"); }

Json describeProcess(std::uint32_t id) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  Json entity = Json::entity("process");
  entity.set("id", id).set("pid", getpid()).set("parentPid", getppid()).set("host", host.data());
  entity.set("executable", executablePath()).set("command", commandLine()).set("hostNs", monotonicNs());
  entity.set("unixMs", std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1));
  if (const std::optional<int> rank = rankFromLauncher()) {
    entity.set("rank", *rank);
  }
  return entity;
}

void HostFacts::refreshImages() {
  const std::uint64_t changes = countLoaderChanges();
  if (changes == loaderChanges_) {
    return;
  }
  std::vector<Image> loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        Image image{.path = info->dlpi_name, .loadBias = info->dlpi_addr, .start = UINT64_MAX};
        for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (segment.p_type == PT_LOAD) {
            image.start = std::min(image.start, image.loadBias + segment.p_vaddr);
            image.end = std::max(image.end, image.loadBias + segment.p_vaddr + segment.p_memsz);
          }
        }
        static_cast<std::vector<Image>*>(data)->push_back(std::move(image));
        return 0;
      },
      &loaded);

  const std::lock_guard guard(lock_);
  std::map<std::uint64_t, Image> previous = std::exchange(imagesByEnd_, {});
  for (Image& image : loaded) {
    const auto known = previous.find(image.end);
    if (known != previous.end() && known->second.path == image.path) {
      imagesByEnd_.insert(previous.extract(known));
      continue;
    }
    image.id = journal_.newId();
    image.plumbing = isPlumbing(image.path);
    journal_.writeEntity(Json::entity("image")
                             .set("id", image.id)
                             .set("process", process_)
                             .set("path", image.path.empty() ? executablePath() : realPath(image.path.c_str()))
                             .set("loadBias", Address{image.loadBias})
                             .set("start", Address{image.start})
                             .set("end", Address{image.end}));
    imagesByEnd_.emplace(image.end, std::move(image));
  }
  // An unloaded library's addresses may now be another's.
  if (!previous.empty()) {
    sites_.clear();
  }
  loaderChanges_ = changes;
}

const HostFacts::Image* HostFacts::imageAt(std::uint64_t address) const {
  const auto found = imagesByEnd_.upper_bound(address);
  return found != imagesByEnd_.end() && found->second.start <= address ? &found->second : nullptr;
}

std::optional<ImageAddress> HostFacts::locate(std::uint64_t address) {
  refreshImages();
  const std::lock_guard guard(lock_);
  const Image* image = imageAt(address);
  return image != nullptr ? std::optional(ImageAddress{image->id, address - image->loadBias}) : std::nullopt;
}

std::uint32_t HostFacts::currentSite() {
  std::vector<std::uint64_t> addresses = returnAddresses();
  refreshImages();
  const std::lock_guard guard(lock_);
  if (const auto known = sites_.find(addresses); known != sites_.end()) {
    return known->second;
  }
  if (sites_.size() >= kMaxSites) {
    return 0;
  }
  Json frames = Json::array();
  for (const std::uint64_t address : addresses) {
    if (const Image* image = imageAt(address); image != nullptr && !image->plumbing) {
      frames.push(Json::array().push(image->id).push(Address{address - image->loadBias}));
    }
  }
  const std::uint32_t id = journal_.newId();
  journal_.writeEntity(Json::entity("site").set("id", id).set("frames", frames));
  sites_.emplace(std::move(addresses), id);
  return id;
}

void HostFacts::describeMemory(bool force) {
  const std::uint64_t nowNs = monotonicNs();
  if (!force && nowNs < nextMapNs_) {
    return;
  }
  nextMapNs_ = nowNs + kMapIntervalNs;
  refreshImages();
  const Json ranges = readableHostRanges();
  const std::lock_guard guard(lock_);
  if (ranges.text() != lastMap_ && mapsWritten_ < kMaxMaps) {
    ++mapsWritten_;
    lastMap_ = ranges.text();
    journal_.writeEntity(Json::entity("hostMap").set("process", process_).set("ranges", ranges));
  }
}

} // namespace symscope::agent
