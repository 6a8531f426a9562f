// One stream's folder in the producer's spool.
#pragma once

#include <sys/types.h>

#include <deque>
#include <initializer_list>
#include <string>
#include <string_view>

#include "background.h"
#include "files.h"

namespace wavelake {

// What the spool has room for. Each level includes those below it.
enum class Room : uint8_t { kCounts, kRecords, kSamples };

// Appends whole frames to segments. The first append makes the folder.
class SpoolFolder {
 public:
  SpoolFolder(std::string spool, const std::string& stream_id, uint64_t cap);

  Room room();
  // Code may fill half the cap, so that it does not crowd out samples. When the
  // stream ends there is no later chance, and the cap is set aside.
  bool has_room_for_code(bool last);
  [[nodiscard]] bool node_has_code(const std::string& hash) const;

  // Appends the parts as one frame, or nothing. sequence is that of the next chunk.
  bool append(uint64_t sequence, std::initializer_list<std::string_view> parts);
  // Frees the space that was set aside for the last chunk. Reports whether there was any.
  bool release_reserve();

 private:
  struct Segment {
    std::string path;
    uint64_t first = 0;
    uint64_t size = 0;
  };

  bool lock();
  bool open_segment(uint64_t sequence);
  [[nodiscard]] bool should_roll(uint64_t sequence) const;
  [[nodiscard]] bool is_blocked() const;
  uint64_t size();
  bool fail();

  std::string spool_;
  std::string folder_;
  uint64_t cap_;
  mode_t file_mode_ = 0600;
  File lock_;
  File segment_;
  std::deque<Segment> segments_;
  uint64_t size_ = 0;
  uint64_t appended_ = 0;
  // What had been appended when samples ceased to fit.
  std::optional<uint64_t> shedding_from_;
  Clock::time_point opened_;
  Clock::time_point retry_at_;
  bool torn_ = false;
  bool reserved_ = false;
};

}  // namespace wavelake
