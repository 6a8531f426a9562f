#include "log.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string_view>

namespace wavelake {
namespace {

// One write keeps the lines of many ranks apart. Nothing can be done if it fails.
void write_line(int fd, std::string_view line) { [[maybe_unused]] const ssize_t written = write(fd, line.data(), line.size()); }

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
