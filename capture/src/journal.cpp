#include "journal.h"

#include <utility>

#include "log.h"

namespace wavelake {
namespace {

// A busy MI300X fills 64 MiB in under two seconds, and a training step takes over
// a minute to make this many launches.
constexpr size_t kMostSampleBytes = 64 << 20;
constexpr size_t kMostLaunches = 1 << 18;
constexpr size_t kMostEvents = 1 << 16;
constexpr size_t kMostUnloadedBytes = size_t{1} << 30;

// Below these the writer is not woken, which would cost the job a system call.
constexpr size_t kUrgentBytes = kBufferSize / 4;
constexpr size_t kUrgentLaunches = 4096;
constexpr std::chrono::milliseconds kWriterNap{200};

constexpr size_t kMostSpares = 4;
constexpr uint64_t kMostPlausibleLost = uint64_t{1} << 40;

}  // namespace

Journal::Journal(CodeMap loaded) : loaded_(std::move(loaded)) { spare_.reserve(kMostSpares); }

template <typename What>
bool Journal::push(What&& what) {
  if (closed_ || batch_.broken) return false;
  batch_.broken = batch_.events.size() >= kMostEvents || unloaded_bytes_ > kMostUnloadedBytes ||
                  !guarded([&] { batch_.events.push_back({batch_.launches.size(), std::forward<What>(what)}); });
  return !batch_.broken;
}

void Journal::add(const Launch& launch) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  if (batch_.broken || batch_.launches.size() >= kMostLaunches || !guarded([&] { batch_.launches.push_back(launch); })) {
    batch_.broken = true;
    batch_.dropped_rows += launch.row ? 1 : 0;
  } else if (batch_.launches.size() == kUrgentLaunches) {
    urgent_ = true;
    ready_.notify_one();
  }
}

void Journal::add(Load load) {
  const std::lock_guard lock(mutex_);
  loaded_[load.code->base] = load.code;
  push(std::move(load));
}

void Journal::add(Unload unload) {
  const std::lock_guard lock(mutex_);
  loaded_.erase(unload.code->base);
  const size_t held = unload.code->file ? unload.code->file->bytes().size() : 0;
  push(std::move(unload));
  // One huge code object alone must not break the batch.
  unloaded_bytes_ += std::min(held, kMostUnloadedBytes / 4);
}

void Journal::add(Retire retire) {
  const std::lock_guard lock(mutex_);
  push(retire);
}

Buffer Journal::buffer_for(size_t size) {
  Buffer buffer;
  // Fresh pages cost more than the copy, so large buffers are used again.
  const bool pooled = size >= kUrgentBytes && size <= kBufferSize;
  if (pooled) {
    const std::lock_guard lock(mutex_);
    if (!spare_.empty()) {
      buffer = std::move(spare_.back());
      spare_.pop_back();
    }
  }
  if (!buffer.bytes) {
    buffer.capacity = pooled ? kBufferSize : size;
    buffer.bytes.reset(new char[buffer.capacity]);
  }
  buffer.size = size / kRecordSize * kRecordSize;
  return buffer;
}

void Journal::add_samples(Buffer buffer) {
  const size_t samples = buffer.size / kRecordSize;
  const size_t capacity = buffer.capacity;
  const std::lock_guard lock(mutex_);
  if (samples == 0 || sample_bytes_ >= kMostSampleBytes || batch_.events.size() >= kMostEvents / 2) {
    batch_.shed += samples;
    keep_spare(std::move(buffer));
  } else if (!push(std::move(buffer))) {
    batch_.shed += samples;
  } else {
    sample_bytes_ += capacity;
    urgent_ = urgent_ || sample_bytes_ >= kUrgentBytes;
    if (urgent_) ready_.notify_one();
  }
}

void Journal::shed(uint64_t samples) {
  const std::lock_guard lock(mutex_);
  batch_.shed += samples;
}

void Journal::add_lost(uint64_t samples) {
  const std::lock_guard lock(mutex_);
  if (samples > kMostPlausibleLost) {
    ++batch_.implausible;
  } else {
    batch_.lost += samples;
  }
}

void Journal::add_gap() {
  const std::lock_guard lock(mutex_);
  batch_.broken = true;
}

void Journal::close() {
  const std::lock_guard lock(mutex_);
  closed_ = urgent_ = true;
  ready_.notify_one();
}

void Journal::take(Batch& batch) {
  Batch empty;
  empty.launches = std::move(batch.launches);
  empty.launches.clear();
  batch = Batch();

  std::unique_lock lock(mutex_);
  ready_.wait_for(lock, kWriterNap, [this] { return urgent_; });
  batch = std::exchange(batch_, std::move(empty));
  if (batch.broken) batch.loaded = loaded_;
  batch.last = closed_;
  urgent_ = false;
  unloaded_bytes_ = 0;
}

void Journal::recycle(Buffer buffer) {
  const std::lock_guard lock(mutex_);
  sample_bytes_ -= buffer.capacity;
  keep_spare(std::move(buffer));
}

void Journal::keep_spare(Buffer buffer) {
  if (buffer.capacity == kBufferSize && spare_.size() < kMostSpares) spare_.push_back(std::move(buffer));
}

}  // namespace wavelake
