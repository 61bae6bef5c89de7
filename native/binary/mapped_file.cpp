#include "binary/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace symscope::binary {

// Without O_NONBLOCK, opening a named pipe would wait for its writer.
MappedFile::MappedFile(const std::string& path, Access access)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  const auto fail = [this](const std::string& problem) {
    if (descriptor_ >= 0) {
      close(descriptor_);
    }
    throw FormatError(problem);
  };
  if (descriptor_ < 0 || fstat(descriptor_, &status_) != 0) {
    fail(std::generic_category().message(errno));
  }
  if (!S_ISREG(status_.st_mode) || status_.st_size == 0) {
    fail(S_ISREG(status_.st_mode) ? "the file is empty" : "it is not a regular file");
  }
  const int protection = access == Access::Read ? PROT_READ : PROT_READ | PROT_WRITE;
  void* start = mmap(nullptr, status_.st_size, protection, MAP_PRIVATE | MAP_NORESERVE, descriptor_, 0);
  if (start == MAP_FAILED) {
    fail(std::generic_category().message(errno));
  }
  bytes_ = {static_cast<std::uint8_t*>(start), static_cast<std::size_t>(status_.st_size)};
  guard_.emplace(bytes_);
}

MappedFile::~MappedFile() {
  guard_.reset();
  munmap(bytes_.data(), bytes_.size());
  close(descriptor_);
}

void MappedFile::checkUnchanged() const {
  struct stat now {};
  if (guard_->hasTripped() || fstat(descriptor_, &now) != 0 || now.st_size != status_.st_size ||
      now.st_mtim.tv_sec != status_.st_mtim.tv_sec || now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec) {
    throw FormatError("the file has changed since it was opened");
  }
}

void MappedFile::release() const { madvise(bytes_.data(), bytes_.size(), MADV_DONTNEED); }

} // namespace symscope::binary
