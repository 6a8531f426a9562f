// The library's own threads, and the bounded wait for them at exit.
#pragma once

#include <chrono>
#include <functional>

namespace wavelake {

using Clock = std::chrono::steady_clock;

enum class AtExit : bool { kAbandon, kAwait };

// Runs work on a detached thread that takes none of the job's signals.
void start_thread(const char* name, AtExit at_exit, std::function<void()> work);

// Tells await_threads that work is getting done.
void report_progress();

// Waits for the kAwait threads to end. It gives up when they stop making
// progress, as on a dead disk, and reports whether they all ended.
bool await_threads();

// Forgets the parent's threads, in the child of a fork.
void forget_threads();

}  // namespace wavelake
