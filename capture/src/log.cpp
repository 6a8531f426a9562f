#include "log.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string_view>

namespace wavelake {
namespace {

// One write keeps the lines of many ranks apart. If nobody reads them, SIGPIPE must not end the job.
void write_line(int fd, std::string_view line) {
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  if (const timespec at_once{}; write(fd, line.data(), line.size()) < 0 && errno == EPIPE) {
    sigtimedwait(&broken_pipe, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

std::string as_line(std::string text) {
  std::replace_if(text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text + '\n';
}

bool is_new(const std::string& message) {
  static std::mutex mutex;
  static auto* const seen = new std::set<std::string>;  // Outlives the exit handlers.
  const std::lock_guard lock(mutex);
  return seen->insert(message).second;
}

}  // namespace

void warn(const std::string& message) {
  if (is_new(message)) {
    write_line(STDERR_FILENO, as_line("wavelake: " + message));
    note("warning: " + message);
  }
}

void note(const std::string& message) {
  static const auto* const path = [] {
    const char* value = secure_getenv("WAVELAKE_CAPTURE_LOG");
    return new std::string(value != nullptr ? value : "");
  }();
  if (path->empty()) return;
  const std::string line = as_line("pid " + std::to_string(getpid()) + ": " + message);
  const int fd = open(path->c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (fd < 0) return;
  write_line(fd, line);
  close(fd);
}

void warn_of_exception() noexcept {
  static std::atomic<bool> said{false};
  if (!said.exchange(true)) {
    write_line(STDERR_FILENO, "wavelake: out of memory or threads; the profile will be incomplete\n");
  }
}

}  // namespace wavelake
