// The library's two kinds of message.
#pragma once

#include <string>

namespace wavelake {

// Prints one line on the job's standard error, unless it has been printed before.
void warn(const std::string& message);

// Adds a line to the file that WAVELAKE_CAPTURE_LOG names, for the self-check.
void note(const std::string& message);

// Says, once and without allocating, that the library ran out of a resource.
void warn_of_exception() noexcept;

// Runs work, and keeps its exceptions out of the runtime and the job. Reports
// whether it ran to its end.
template <typename Work>
bool guarded(Work&& work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    warn_of_exception();
    return false;
  }
}

}  // namespace wavelake
