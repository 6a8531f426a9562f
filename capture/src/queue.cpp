#include "queue.h"

#include <cstring>

#include "log.h"

namespace wavelake {
namespace {

std::atomic<uint32_t> last_queue_id{0};
std::atomic<uint64_t> last_dispatch_id{0};

// Two markers, the packet itself and a barrier.
constexpr size_t kMostPacketsPerPacket = 4;
constexpr uint32_t kLargestRing = (1 << 25) - 1;
// Vendor formats up to this one are PM4 commands and barriers, which start no waves.
constexpr uint8_t kLastQuietVendorFormat = HSA_AMD_PACKET_TYPE_BARRIER_VALUE;

constexpr uint16_t kForwardingBarrier = (HSA_PACKET_TYPE_BARRIER_AND << HSA_PACKET_HEADER_TYPE) |
                                        (1 << HSA_PACKET_HEADER_BARRIER) |
                                        (HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE);

}  // namespace

Queue::Queue(Gpu& gpu) : gpu_(&gpu), id_(++last_queue_id) {}

void Queue::intercept(const void* packets, uint64_t count, uint64_t /*first_index*/, void* data,
                      hsa_amd_queue_intercept_packet_writer writer) {
  Queue& queue = *static_cast<Queue*>(data);
  const Gpu::Mode mode = queue.gpu_->mode();
  queue.rewritten_.clear();
  if (mode == Gpu::Mode::kIdle) {
    writer(packets, count);
  } else if (!guarded([&] { queue.rewritten_.reserve(count * kMostPacketsPerPacket); })) {
    queue.gpu_->mark_gap();
    writer(packets, count);
  } else {
    for (uint64_t i = 0; i < count; ++i) queue.rewrite(static_cast<const Packet*>(packets)[i], mode);
    // ROCr can hold back only one write when the ring is full, so there is only one.
    writer(queue.rewritten_.data(), queue.rewritten_.size());
  }
}

void Queue::rewrite(const Packet& packet, Gpu::Mode mode) {
  const auto type = static_cast<uint8_t>(packet.dispatch.header >> HSA_PACKET_HEADER_TYPE);
  const bool is_kernel = type == HSA_PACKET_TYPE_KERNEL_DISPATCH;
  // A packet of an unknown format may start waves, which are not those of the slot's last owner.
  const bool is_unknown = type == HSA_PACKET_TYPE_VENDOR_SPECIFIC && packet.marker.format > kLastQuietVendorFormat &&
                          packet.marker.format != AMD_AQL_FORMAT_INTERCEPT_MARKER;
  if (!is_kernel && !is_unknown) {
    rewritten_.push_back(packet);
    return;
  }

  Note note{this, 0, 0, {}, {}, 0};
  Gpu::Watch watch;
  if (is_kernel) {
    const hsa_kernel_dispatch_packet_t& d = packet.dispatch;
    note.dispatch_id = last_dispatch_id.fetch_add(1, std::memory_order_relaxed) + 1;
    note.kernel_object = d.kernel_object;
    note.grid = {d.grid_size_x, d.grid_size_y, d.grid_size_z};
    note.workgroup = {d.workgroup_size_x, d.workgroup_size_y, d.workgroup_size_z};
    if (mode == Gpu::Mode::kWatch) guarded([&] { watch = gpu_->watch(launch_of(note)); });
    note.watching_serial = watch.serial;
  }
  add_marker(before_packet, note);
  rewritten_.push_back(packet);
  if (watch.serial != 0) rewritten_.back().dispatch.completion_signal = watch.signal;
  add_marker(after_packet, note);
  if (watch.serial != 0 && packet.dispatch.completion_signal.handle != 0) {
    hsa_barrier_and_packet_t& barrier = rewritten_.emplace_back().barrier = {};
    barrier.header = kForwardingBarrier;
    barrier.completion_signal = packet.dispatch.completion_signal;
  }
}

void Queue::add_marker(amd_intercept_marker_handler callback, const Note& note) {
  amd_aql_intercept_marker_t& marker = rewritten_.emplace_back().marker = {};
  marker.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC << HSA_PACKET_HEADER_TYPE;
  marker.format = AMD_AQL_FORMAT_INTERCEPT_MARKER;
  marker.callback = callback;
  static_assert(sizeof note <= sizeof marker.user_data);
  std::memcpy(marker.user_data, &note, sizeof note);
}

Queue::Note Queue::note_in(const amd_aql_intercept_marker_t& marker) {
  Note note{};
  std::memcpy(&note, marker.user_data, sizeof note);
  return note;
}

// When the ring is full, ROCr calls a marker and then holds its packet back, to place it
// later and perhaps elsewhere. The write index shows that, and the marker behind the
// packet then tells the true slot, still before the GPU can see the packet.
void Queue::before_packet(const amd_aql_intercept_marker_t* marker, hsa_queue_t* hardware, uint64_t index) {
  const Note note = note_in(*marker);
  note.queue->deferred_ = hsa().core.hsa_queue_load_write_index_relaxed_fn(hardware) <= index;
  if (!note.queue->deferred_) note.queue->place(note, hardware, index);
}

void Queue::after_packet(const amd_aql_intercept_marker_t* marker, hsa_queue_t* hardware, uint64_t next_index) {
  const Note note = note_in(*marker);
  if (note.queue->deferred_) note.queue->place(note, hardware, next_index - 1);
}

void Queue::place(const Note& note, hsa_queue_t* hardware, uint64_t index) {
  const bool is_first = !latest_;
  if (!latest_) {
    uint64_t doorbell = 0;
    if (hsa().amd.hsa_amd_queue_get_info_fn(hardware, HSA_AMD_QUEUE_INFO_DOORBELL_ID, &doorbell) != HSA_STATUS_SUCCESS ||
        hardware->size > kLargestRing) {
      guarded([] { warn("the runtime does not tell a queue's doorbell; its samples will have no dispatch"); });
      return;
    }
    latest_ = Slot{static_cast<uint32_t>(doorbell), hardware->size, index};
    first_index_ = index;
  }
  latest_->index = index;
  Launch launch = launch_of(note);
  launch.slot = *latest_;
  if (is_first || may_hold_samples(index)) {
    // The packet just below the read index has been launched, and may still be running.
    flushed_below_ = std::max<uint64_t>(hsa().core.hsa_queue_load_read_index_scacquire_fn(hardware), 1) - 1;
    guarded([this] { gpu_->flush(); });
  }
  // If the slot's last owner may be running even now, its samples and these cannot be told apart.
  launch.claim = note.dispatch_id != 0 && !may_hold_samples(index) ? Launch::Claim::kOwned : Launch::Claim::kUnknownOwner;
  gpu_->record(launch, note.watching_serial);
}

bool Queue::may_hold_samples(uint64_t index) const { return latest_ && index >= flushed_below_ + latest_->ring_size; }

Launch Queue::launch_of(const Note& note) const {
  Launch launch;
  launch.dispatch = {note.dispatch_id, note.kernel_object, note.grid, note.workgroup};
  launch.queue_id = id_;
  launch.row = note.dispatch_id != 0;
  return launch;
}

void Queue::retire() {
  if (!latest_) return;
  Retire slots{*latest_, std::min<uint64_t>(latest_->index - first_index_ + 1, latest_->ring_size)};
  slots.first.index -= slots.count - 1;
  gpu_->retire(slots);
}

}  // namespace wavelake
