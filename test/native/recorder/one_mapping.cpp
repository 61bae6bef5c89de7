// ThreadSanitizer knows memory by its address, so it would miss every race between a ring's two ends, each of which
// maps the ring for itself. Linked with --wrap, this gives them one mapping.
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace {

struct Mapping {
  void* start = nullptr;
  int users = 0;
};

std::mutex mutex;
std::map<ino_t, Mapping> mappings;

} // namespace

extern "C" {

void* __real_mmap(void* hint, std::size_t sizeBytes, int protection, int flags, int fd, off_t offset);
int __real_munmap(void* start, std::size_t sizeBytes);

void* __wrap_mmap(void* hint, std::size_t sizeBytes, int protection, int flags, int fd, off_t offset) {
  struct stat file {};
  if ((flags & MAP_SHARED) == 0 || fstat(fd, &file) != 0) {
    return __real_mmap(hint, sizeBytes, protection, flags, fd, offset);
  }
  const std::lock_guard guard(mutex);
  Mapping& mapping = mappings[file.st_ino];
  if (mapping.users++ == 0) {
    mapping.start = __real_mmap(hint, sizeBytes, protection, flags, fd, offset);
  }
  return mapping.start;
}

int __wrap_munmap(void* start, std::size_t sizeBytes) {
  const std::lock_guard guard(mutex);
  const auto found = std::ranges::find(mappings, start, [](const auto& entry) { return entry.second.start; });
  if (found != mappings.end()) {
    if (--found->second.users > 0) {
      return 0;
    }
    mappings.erase(found);
  }
  return __real_munmap(start, sizeBytes);
}
}
