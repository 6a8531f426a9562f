// One intercepted queue: learns the hardware slot of each dispatch.
#pragma once

#include <optional>
#include <vector>

#include "gpu.h"

namespace wavelake {

// The runtime holds a queue's own lock around its handler and its markers' callbacks.
class Queue {
 public:
  explicit Queue(Gpu& gpu);

  // The handler for hsa_amd_queue_intercept_register, with a Queue as its data.
  static void intercept(const void* packets, uint64_t count, uint64_t first_index, void* data,
                        hsa_amd_queue_intercept_packet_writer writer);
  // Gives up the queue's slots, before it is destroyed.
  void retire();

 private:
  union Packet {
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
    amd_aql_intercept_marker_t marker;
  };
  // What a marker carries from the handler to its callback.
  struct Note {
    Queue* queue;
    uint64_t dispatch_id;
    uint64_t kernel_object;
    std::array<uint32_t, 3> grid;
    std::array<uint16_t, 3> workgroup;
    uint32_t watching_serial;
  };

  void rewrite(const Packet& packet, Gpu::Mode mode);
  void add_marker(amd_intercept_marker_handler callback, const Note& note);
  static Note note_in(const amd_aql_intercept_marker_t& marker);
  static void before_packet(const amd_aql_intercept_marker_t* marker, hsa_queue_t* hardware, uint64_t index);
  static void after_packet(const amd_aql_intercept_marker_t* marker, hsa_queue_t* hardware, uint64_t next_index);
  void place(const Note& note, hsa_queue_t* hardware, uint64_t index);
  [[nodiscard]] Launch launch_of(const Note& note) const;
  [[nodiscard]] bool may_hold_samples(uint64_t index) const;

  Gpu* gpu_;
  uint32_t id_;
  std::vector<Packet> rewritten_;
  // The latest slot that was claimed, and the index of the first.
  std::optional<Slot> latest_;
  uint64_t first_index_ = 0;
  // Every sample of the packets below this index is in the journal.
  uint64_t flushed_below_ = 0;
  bool deferred_ = false;
};

}  // namespace wavelake
