#include "files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "log.h"

namespace wavelake {
namespace {

// Each entry is a descriptor plus one, so that 0 is free. A stream has two.
std::array<std::atomic<int>, 512> open_files{};

void replace_entry(int from, int to) {
  for (auto& entry : open_files) {
    if (int expected = from; entry == from && entry.compare_exchange_strong(expected, to)) return;
  }
}

}  // namespace

void File::reset(int fd) {
  if (fd >= 0) replace_entry(0, fd + 1);
  if (is_open()) {
    replace_entry(fd_ + 1, 0);
    close(fd_);
  }
  fd_ = fd;
}

void File::close_all() {
  for (auto& entry : open_files) {
    if (const int held = entry.exchange(0); held != 0) close(held - 1);
  }
}

std::optional<std::string> read_producer_file(const std::string& spool, const char* name, size_t limit) {
  const std::string path = spool + "/" + name;
  File file;
  file.reset(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat folder{};
  struct stat status{};
  if (!file.is_open() || fstat(file.fd(), &status) != 0 || stat(spool.c_str(), &folder) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode) || (status.st_uid != folder.st_uid && status.st_uid != 0)) {
    warn("ignoring " + path + ", which is not a regular file of the spool's owner");
    return std::nullopt;
  }
  std::string text(std::min<size_t>(status.st_size, limit), '\0');
  if (read(file.fd(), text.data(), text.size()) != static_cast<ssize_t>(text.size())) return std::nullopt;
  return text;
}

}  // namespace wavelake
