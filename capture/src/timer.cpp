#include "timer.h"

#include <algorithm>

namespace wavelake {
namespace {

constexpr size_t kMostWatched = 1 << 16;

}  // namespace

hsa_signal_t Timer::watch(const std::shared_ptr<Stream>& stream, const Launch& row) {
  const std::lock_guard lock(mutex_);
  if (watched_.size() >= kMostWatched) return {};
  hsa_signal_t signal{};
  if (!idle_.empty()) {
    signal = idle_.back();
    idle_.pop_back();
    hsa().core.hsa_signal_store_relaxed_fn(signal, 1);
  } else if (hsa().amd.hsa_amd_signal_create_fn(1, 0, nullptr, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &signal) != HSA_STATUS_SUCCESS) {
    return {};
  }
  watched_.push_back({signal, stream, row});
  if (stream->control.bracket) ++stream->open_brackets;
  return signal;
}

void Timer::pay(Watched& watched) {
  if (!watched.stream) return;
  watched.stream->journal.add(watched.row);
  if (watched.stream->control.bracket) --watched.stream->open_brackets;
  watched.stream.reset();
}

// Polling spares the job an interrupt for each dispatch.
void Timer::collect() {
  const std::lock_guard lock(mutex_);
  idle_.reserve(idle_.size() + watched_.size());
  const auto reap = [this](Watched& watched) {
    if (hsa().core.hsa_signal_load_scacquire_fn(watched.signal) > 0) return false;
    hsa_amd_profiling_dispatch_time_t time{};
    if (hsa().amd.hsa_amd_profiling_get_dispatch_time_fn(agent_, watched.signal, &time) == HSA_STATUS_SUCCESS) {
      watched.row.start_ns = time.start;
      watched.row.end_ns = time.end;
    }
    pay(watched);
    idle_.push_back(watched.signal);
    return true;
  };
  watched_.erase(std::remove_if(watched_.begin(), watched_.end(), reap), watched_.end());
}

void Timer::settle() {
  collect();
  const std::lock_guard lock(mutex_);
  std::for_each(watched_.begin(), watched_.end(), pay);
}

void Timer::release_signals() {
  const std::lock_guard lock(mutex_);
  for (const hsa_signal_t signal : idle_) hsa().core.hsa_signal_destroy_fn(signal);
  idle_.clear();
}

}  // namespace wavelake
