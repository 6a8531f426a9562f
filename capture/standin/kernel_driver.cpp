// What a tool asks of the kernel: /dev/kfd, which is never really opened, and a disk
// that can fill up or hang. These definitions come before the C library's.
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "machine.h"

namespace standin {
namespace {

std::atomic<int> kfd{-1};

template <typename Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// Answers by byte offset, so as to share no declaration with the library.
int query_capabilities(char* arguments) {
  std::array<uint32_t, 8> words{};
  std::memcpy(words.data(), arguments, sizeof words);
  require(words[3] == 0, "a tool may only query the driver");
  const Rival rival = rival_on(gpus().at(words[4] - kFirstDriverId));
  if (const uint64_t error = number("driver_error", 0); error != 0) {
    errno = static_cast<int>(error);
    return -1;
  }
  if (char* list = object_at<char>(words[0] | (uint64_t{words[1]} << 32));
      rival.method != 0 && list != nullptr && words[2] > 0) {
    answer(list, rival.interval);
    answer(list + 32, rival.method);
  }
  answer(arguments + 28, kfd_version());
  return 0;
}

}  // namespace

uint32_t kfd_version() {
  const std::string version = option("driver", "1.5");
  return (std::stoul(version) << 16) | std::stoul(version.substr(version.find('.') + 1));
}

Rival rival_on(const Gpu& gpu) {
  if (gpu.index != 0) return {};
  return {static_cast<uint32_t>(number("rival_method", 0)), number("rival_interval", 0)};
}

}  // namespace standin

// NOLINTBEGIN(cert-dcl50-cpp, readability-inconsistent-declaration-parameter-name): the C library declares these.
extern "C" int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int mode = (flags & O_CREAT) != 0 ? va_arg(rest, int) : 0;
  va_end(rest);
  if (std::strcmp(path, "/dev/kfd") != 0) return openat(AT_FDCWD, path, flags, mode);
  return standin::kfd = memfd_create("kfd", MFD_CLOEXEC);
}

extern "C" int ioctl(int fd, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  char* arguments = va_arg(rest, char*);
  va_end(rest);
  if (fd != standin::kfd) return standin::next_definition<int(int, unsigned long, ...)>("ioctl")(fd, request, arguments);
  standin::require(request == 0xc0204b85, "the driver knows no such request");
  return standin::query_capabilities(arguments);
}

// While the file that the option disk_hangs names exists, writes hang. While that of
// disk_full does, they are cut short and then fail.
extern "C" ssize_t writev(int fd, const iovec* parts, int count) {
  static auto* const real = standin::next_definition<ssize_t(int, const iovec*, int)>("writev");
  const auto exists = [](const std::string& path) { return !path.empty() && access(path.c_str(), F_OK) == 0; };
  while (exists(standin::option("disk_hangs"))) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  if (!exists(standin::option("disk_full"))) return real(fd, parts, count);
  thread_local bool torn = false;
  torn = !torn;
  errno = ENOSPC;
  return torn ? write(fd, parts[0].iov_base, parts[0].iov_len / 2) : -1;
}
// NOLINTEND(cert-dcl50-cpp, readability-inconsistent-declaration-parameter-name)
