#include "background.h"

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "log.h"

namespace wavelake {
namespace {

constexpr std::chrono::seconds kPatience{3};
constexpr std::chrono::seconds kLongestExit{30};

std::atomic<int> awaited_threads{0};
std::atomic<uint64_t> progress{0};

// A new thread inherits its creator's signal mask.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace

void start_thread(const char* name, AtExit at_exit, std::function<void()> work) {
  const SignalsBlocked blocked;
  const int awaited = at_exit == AtExit::kAwait ? 1 : 0;
  awaited_threads += awaited;
  try {
    std::thread([name, awaited, work = std::move(work)]() mutable {
      pthread_setname_np(pthread_self(), name);
      guarded(work);
      work = nullptr;
      awaited_threads -= awaited;
    }).detach();
  } catch (...) {
    awaited_threads -= awaited;
    throw;
  }
}

void report_progress() { progress.fetch_add(1, std::memory_order_relaxed); }

bool await_threads() {
  const auto began = Clock::now();
  auto progressed = began;
  for (uint64_t seen = progress; awaited_threads > 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const auto now = Clock::now();
    if (const uint64_t latest = progress; latest != seen) {
      seen = latest;
      progressed = now;
    }
    if (now - progressed > kPatience || now - began > kLongestExit) return false;
  }
  return true;
}

void forget_threads() { awaited_threads = 0; }

}  // namespace wavelake
