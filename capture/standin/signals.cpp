// Signals, and the times of the packets that complete them.
#include <ctime>

#include "machine.h"

namespace standin {
namespace {

struct Signal {
  std::atomic<int64_t> value{1};
  std::atomic<bool> in_flight{false};
  bool destroyed = false;
  bool awaited = false;
  hsa_amd_profiling_dispatch_time_t time{};
};

struct SignalPool {
  std::mutex mutex;
  std::condition_variable completed;
  std::deque<Signal> all;
};

SignalPool& signal_pool() {
  static auto* const pool = new SignalPool;
  return *pool;
}

std::atomic<uint64_t> time_reads{0};

Signal& signal_of(hsa_signal_t signal) {
  require(signal.handle != 0 && !object_at<Signal>(signal.handle)->destroyed, "a signal must exist");
  return *object_at<Signal>(signal.handle);
}

Signal& resting_signal(hsa_signal_t signal) {
  enter();
  require(!signal_of(signal).in_flight, "a signal must be left alone while its packet is in flight");
  return signal_of(signal);
}

hsa_signal_t new_signal(int64_t value, bool awaited) {
  const std::lock_guard lock(signal_pool().mutex);
  Signal& signal = signal_pool().all.emplace_back();
  signal.value = value;
  signal.awaited = awaited;
  return {reinterpret_cast<uint64_t>(&signal)};
}

}  // namespace

uint64_t boot_ns() {
  timespec now{};
  require(clock_gettime(CLOCK_BOOTTIME, &now) == 0, "there is no clock");
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

hsa_signal_t create_signal() { return new_signal(1, true); }

void await_signal(hsa_signal_t signal) {
  std::unique_lock lock(signal_pool().mutex);
  require(signal_pool().completed.wait_for(lock, std::chrono::minutes(1), [&] { return signal_of(signal).value == 0; }),
          "every packet of the job must complete");
  signal_of(signal).value = 1;
}

void claim_signal(hsa_signal_t signal) {
  if (signal.handle == 0) return;
  require(!signal_of(signal).in_flight.exchange(true) && signal_of(signal).value == 1,
          "a signal must be reset, and serve one packet at a time");
}

void complete_signal(hsa_signal_t signal, uint64_t start_ns, bool timed) {
  if (signal.handle == 0) return;
  Signal& state = signal_of(signal);
  const bool awaited = state.awaited;
  state.time = timed ? hsa_amd_profiling_dispatch_time_t{start_ns, boot_ns()} : hsa_amd_profiling_dispatch_time_t{};
  state.in_flight = false;
  --state.value;
  if (!awaited) return;
  const std::lock_guard lock(signal_pool().mutex);
  signal_pool().completed.notify_all();
}

uint64_t times_read() { return time_reads; }

void install_signals(HsaApiTableContainer& tables) {
  tables.amd_ext.hsa_amd_signal_create_fn = [](hsa_signal_value_t value, uint32_t, const hsa_agent_t*, uint64_t,
                                               hsa_signal_t* out) {
    enter();
    return answer(out, new_signal(value, false));
  };
  tables.core.hsa_signal_destroy_fn = [](hsa_signal_t signal) {
    resting_signal(signal).destroyed = true;
    return HSA_STATUS_SUCCESS;
  };
  tables.core.hsa_signal_store_relaxed_fn = [](hsa_signal_t signal, hsa_signal_value_t value) {
    resting_signal(signal).value = value;
  };
  tables.core.hsa_signal_load_scacquire_fn = [](hsa_signal_t signal) -> hsa_signal_value_t {
    enter();
    return signal_of(signal).value;
  };
  tables.amd_ext.hsa_amd_profiling_get_dispatch_time_fn = [](hsa_agent_t, hsa_signal_t signal,
                                                             hsa_amd_profiling_dispatch_time_t* out) {
    require(resting_signal(signal).time.end != 0, "a dispatch has times only once it has ended, on a queue with profiling on");
    ++time_reads;
    return answer(out, signal_of(signal).time);
  };
}

}  // namespace standin
