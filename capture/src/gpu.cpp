#include "gpu.h"

#include "log.h"
#include "recorder.h"

namespace wavelake {
namespace {

// A GPU with little to do would take minutes to fill a buffer.
constexpr std::chrono::seconds kFlushInterval{1};

}  // namespace

void Gpu::follow(const Control& control, const Process& process) {
  const std::lock_guard turn(session_turn_);
  decltype(followed_) wanted;
  if (used_ && !finished_ && control.is_active()) wanted.emplace(control.campaign, control.epoch);
  if (wanted == followed_) return;
  end_stream();
  followed_ = wanted;
  if (wanted) open_stream(control, process);
}

void Gpu::open_stream(const Control& control, const Process& process) {
  const std::optional<Sampling> sampling = session_.choose(control);
  if (!sampling) return;
  std::shared_ptr<Recorder> recorder;
  {
    const std::lock_guard lock(state_);
    auto stream = std::make_shared<Stream>(control, *sampling, loaded_);
    recorder = std::make_shared<Recorder>(stream, process.spool, stream->describe(process, device_), loaded_);
    stream_ = std::move(stream);
    kept_.clear();
    mode_ = control.bracket || control.dispatch_times ? Mode::kWatch : Mode::kRecord;
  }
  bracket_failed_ = false;
  flushed_ = Clock::now();
  bool opened = false;
  guarded([&] {
    if (!control.bracket && !session_.open(*sampling, stream_->journal)) return;
    start_thread("wavelake-write", AtExit::kAwait, [recorder] { recorder->run(); });
    opened = true;
    note(device_.identity + ": sampling with " + sampling->str());
  });
  if (!opened) end_stream();
}

// Dispatches are recorded until the last sample has been taken.
void Gpu::end_stream() {
  session_.close();
  std::shared_ptr<Stream> stream;
  {
    const std::lock_guard lock(state_);
    stream.swap(stream_);
    mode_ = Mode::kIdle;
  }
  if (!stream) return;
  guarded([this] { timer_.settle(); });
  stream->journal.close();
}

void Gpu::tick() {
  timer_.collect();
  const std::lock_guard turn(session_turn_);
  if (!session_.is_open()) return;
  if (stream_->control.bracket && stream_->open_brackets == 0) {
    session_.close();
  } else if (Clock::now() - flushed_ >= kFlushInterval) {
    flushed_ = Clock::now();
    session_.flush();
  }
}

void Gpu::finish() {
  const std::lock_guard turn(session_turn_);
  finished_ = true;
  end_stream();
  timer_.release_signals();
}

void Gpu::flush() {
  const std::lock_guard turn(session_turn_);
  flushed_ = Clock::now();
  if (session_.flush()) return;
  // Samples from before could now land on later dispatches, so no more are taken.
  stream_->journal.add_gap();
  end_stream();
}

void Gpu::load(const std::shared_ptr<const Code>& code) {
  flush();
  const std::lock_guard lock(state_);
  loaded_[code->base] = code;
  if (stream_) stream_->journal.add(Load{code});
}

void Gpu::unload(const std::shared_ptr<const Code>& code) {
  // A row names its kernel by address, so it too must come before the unload.
  if (mode() == Mode::kWatch) guarded([this] { timer_.collect(); });
  flush();
  const std::lock_guard lock(state_);
  kept_.clear();
  if (loaded_.erase(code->base) != 0 && stream_) stream_->journal.add(Unload{code});
}

Gpu::Watch Gpu::watch(const Launch& row) {
  std::shared_ptr<Stream> stream;
  {
    const std::lock_guard lock(state_);
    if (mode_ != Mode::kWatch || !is_kept(row.dispatch.kernel_object)) return {};
    stream = stream_;
  }
  const hsa_signal_t signal = timer_.watch(stream, row);
  if (signal.handle == 0) return {};
  if (stream->control.bracket) guarded([&] { open_bracket(*stream); });
  return {signal, stream->serial};
}

bool Gpu::is_kept(uint64_t kernel_object) {
  if (!stream_->control.pattern) return true;
  const auto [entry, is_new] = kept_.try_emplace(kernel_object, false);
  if (is_new) {
    const Code* code = code_at(loaded_, kernel_object);
    const Kernel* kernel = code != nullptr ? code->kernel_at(kernel_object) : nullptr;
    entry->second = kernel != nullptr && stream_->control.keeps(kernel->symbol);
  }
  return entry->second;
}

// Brackets that overlap share one session.
void Gpu::open_bracket(Stream& stream) {
  const std::lock_guard turn(session_turn_);
  if (stream_.get() != &stream || session_.is_open() || bracket_failed_) return;
  bracket_failed_ = !session_.open(stream.sampling, stream.journal);
  flushed_ = Clock::now();
}

void Gpu::record(Launch launch, uint32_t watching_serial) {
  const std::lock_guard lock(state_);
  if (!stream_) return;
  launch.row = launch.row && watching_serial != stream_->serial;
  stream_->journal.add(launch);
}

void Gpu::retire(Retire slots) {
  flush();
  const std::lock_guard lock(state_);
  if (stream_) stream_->journal.add(slots);
}

void Gpu::mark_gap() {
  const std::lock_guard lock(state_);
  if (stream_) stream_->journal.add_gap();
}

}  // namespace wavelake
