#include "chunks.h"

#include <algorithm>
#include <cstring>

#include "json.h"

namespace wavelake {
namespace {

// The limit of 950,000 on a chunk's cost, less room for the keys of its metadata.
constexpr size_t kMostCost = 949'000;
constexpr size_t kSampleCost = 108;
// A longer run of samples ends its chunk, and is written from where it lies.
constexpr size_t kLongestCopiedRun = 1024;
constexpr std::chrono::seconds kStubInterval{10};

constexpr uint16_t kLastFlag = 1;
constexpr uint16_t kResetFlag = 2;

struct UpcomingPacket {
  uint32_t type = 5, device = 0;
  uint64_t method = 0, count = 0;
  std::array<uint64_t, 5> unused{};
};

struct DispatchPacket {
  uint32_t type = 6, device = 0, doorbell = 0, kernel_id = 0;
  uint64_t ring_size = 0, write_index = 0, read_index = 0, correlation_id = 0, external_id = 0, dispatch_id = 0;
};

struct DispatchRow {
  uint64_t id, correlation_id, start_ns, end_ns;
  uint32_t kernel_id, queue_id;
  std::array<uint32_t, 3> grid;
  std::array<uint16_t, 3> workgroup, unused;
};

static_assert(sizeof(UpcomingPacket) == kRecordSize && sizeof(DispatchPacket) == kRecordSize &&
              sizeof(DispatchRow) == kRecordSize);

// The producer encodes metadata again, and a stray byte then becomes three.
size_t meta_cost(const std::string& json) {
  return json.size() + 1 + 2 * std::count_if(json.begin(), json.end(), [](char c) { return (c & 0x80) != 0; });
}

}  // namespace

ChunkWriter::ChunkWriter(SpoolFolder& spool, const StreamId& id, std::string description, Method method, Inspector inspect)
    : spool_(&spool), id_(id), description_(std::move(description)), method_(method), inspect_(std::move(inspect)) {}

void ChunkWriter::reserve(size_t cost) {
  if (cost_ + cost > kMostCost) cut();
  cost_ += cost;
}

void ChunkWriter::add_meta(std::string& list, const std::string& json) {
  reserve(meta_cost(json));
  list.append(list.empty() ? "" : ",").append(json);
}

// Metadata applies before a chunk's packets, unloads first, so anything else starts a new chunk.
void ChunkWriter::add_code(const std::string& json) {
  if (held_ != 0) cut();
  add_meta(codes_, json);
}

void ChunkWriter::add_unload(uint32_t code_id) {
  if (held_ != 0 || !codes_.empty()) cut();
  add_meta(unloads_, std::to_string(code_id));
}

void ChunkWriter::add_kernel(const std::string& json) { add_meta(kernels_, json); }

void ChunkWriter::add_claim(const Slot& slot, uint64_t dispatch_id, uint32_t kernel_id) {
  DispatchPacket packet;
  packet.doorbell = slot.doorbell;
  packet.kernel_id = kernel_id;
  packet.ring_size = slot.ring_size;
  packet.write_index = slot.index;
  packet.dispatch_id = dispatch_id;
  reserve(kRecordSize);
  packets_ += bytes_of(packet);
}

void ChunkWriter::add_row(const Launch& launch, uint32_t kernel_id) {
  const Dispatch& d = launch.dispatch;
  reserve(kRecordSize);
  rows_ += bytes_of(DispatchRow{d.id, 0, launch.start_ns, launch.end_ns, kernel_id, launch.queue_id, d.grid, d.workgroup, {}});
  ++end_.dispatches;
}

void ChunkWriter::add_samples(std::string_view records) {
  while (!records.empty()) {
    if (cost_ + kRecordSize + kSampleCost > kMostCost) cut();
    UpcomingPacket packet;
    packet.method = static_cast<uint64_t>(method_);
    packet.count = std::min(records.size() / kRecordSize, (kMostCost - cost_ - kRecordSize) / kSampleCost);
    const std::string_view run = records.substr(0, packet.count * kRecordSize);
    records.remove_prefix(run.size());
    packets_ += bytes_of(packet);
    cost_ += kRecordSize + packet.count * kSampleCost;
    held_ += packet.count;
    end_.samples += packet.count;
    if (packet.count > kLongestCopiedRun) {
      emit(run, false);
    } else {
      packets_ += run;
      inspect_(run);
    }
  }
}

void ChunkWriter::add_filtered(uint64_t samples) {
  filtered_ += samples;
  end_.samples += samples;
}

void ChunkWriter::add_shed(uint64_t samples) {
  shed_ += samples;
  end_.samples += samples;
}

void ChunkWriter::add_lost(uint64_t samples, uint64_t implausible_reports) {
  const bool fits = samples <= uint64_t{INT64_MAX} - end_.lost;
  end_.lost += fits ? samples : 0;
  end_.implausible += implausible_reports + (fits ? 0 : 1);
}

void ChunkWriter::add_gap(uint64_t rows) {
  cut();
  end_.dispatches += rows;
  reset_ = undescribed_ = true;
}

void ChunkWriter::cut() {
  if (has_records() || sequence_ == 0 || bytes_of(start_) != bytes_of(end_)) emit({}, false);
}

void ChunkWriter::force_cut() { emit({}, false); }

void ChunkWriter::finish() { emit({}, true); }

// Writes the chunk, whose last samples are tail, with as much as there is room for.
void ChunkWriter::emit(std::string_view tail, bool last) {
  const Room room = spool_->room();
  if (room < Room::kSamples || undescribed_) shed_samples();
  if (room < Room::kRecords) {
    drop_records();
    if (!last && Clock::now() < next_stub_) return;
    next_stub_ = Clock::now() + kStubInterval;
  }
  while (!write(held_ != 0 ? tail : std::string_view(), last)) {
    if (held_ != 0) {
      shed_samples();
    } else if (has_records()) {
      drop_records();
    } else if (!last || !spool_->release_reserve()) {
      return;
    }
  }
  ++sequence_;
  start_ = end_;
  filtered_ = shed_ = 0;
  reset_ = false;
  clear();
}

bool ChunkWriter::write(std::string_view tail, bool last) {
  struct Header {
    std::array<char, 4> magic{'W', 'L', 'C', 'K'};
    uint16_t version = 1, flags = 0;
    uint32_t size = 0, header_sum = 0, body_sum = 0, weight = 1;
    StreamId id{};
    uint64_t attempt = 0, sequence = 0;
    Totals start{}, end{};
    uint64_t filtered = 0, shed = 0, quarantined = 0, lost_in_transit = 0;
    uint32_t stream_size = 0, meta_size = 0, rows_size = 0, kept_size = 0;
  } header;
  static_assert(sizeof header == 168);

  std::string meta;
  if (!unloads_.empty() || !codes_.empty() || !kernels_.empty()) {
    meta = JsonObject()
               .raw("unloads", "[" + unloads_ + "]")
               .raw("code_objects", "[" + codes_ + "]")
               .raw("kernels", "[" + kernels_ + "]")
               .str();
  }
  header.flags = (last ? kLastFlag : 0) | (reset_ ? kResetFlag : 0);
  header.id = id_;
  header.sequence = sequence_;
  header.start = start_;
  header.end = end_;
  header.filtered = filtered_;
  header.shed = shed_;
  header.stream_size = description_.size();
  header.meta_size = meta.size();
  header.rows_size = rows_.size();
  header.size = sizeof header;
  for (const std::string_view part : std::initializer_list<std::string_view>{description_, meta, rows_, packets_}) {
    header.size += part.size();
    header.body_sum = crc32c(header.body_sum, part);
  }
  header.size += tail.size();
  for (size_t at = 0; at < tail.size(); at += kCrcBlock) {
    header.body_sum = crc32c(header.body_sum, tail.substr(at, kCrcBlock));
    inspect_(tail.substr(at, kCrcBlock));
  }
  const std::string_view bytes = bytes_of(header);
  header.header_sum = crc32c(crc32c(0, bytes.substr(0, 12)), bytes.substr(16));
  return spool_->append(sequence_, {bytes, description_, meta, rows_, packets_, tail});
}

void ChunkWriter::shed_samples() {
  if (held_ == 0) return;
  std::string claims;
  for (size_t at = 0; at < packets_.size(); at += kRecordSize) {
    UpcomingPacket packet;
    std::memcpy(&packet, &packets_[at], sizeof packet);
    if (packet.type == UpcomingPacket().type) {
      at += packet.count * kRecordSize;
      cost_ -= kRecordSize + packet.count * kSampleCost;
    } else {
      claims.append(packets_, at, kRecordSize);
    }
  }
  packets_ = claims;
  shed_ += held_;
  held_ = 0;
}

void ChunkWriter::drop_records() {
  if (has_records()) reset_ = undescribed_ = true;
  clear();
}

void ChunkWriter::clear() {
  for (std::string* part : {&unloads_, &codes_, &kernels_, &rows_, &packets_}) part->clear();
  held_ = cost_ = 0;
}

}  // namespace wavelake
