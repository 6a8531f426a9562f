#include "code_sender.h"

namespace wavelake {
namespace {

constexpr size_t kPartSize = 512 << 10;
constexpr int kPartsAtOnce = 32;

struct PartHeader {
  std::array<char, 4> magic{'W', 'L', 'C', 'O'};
  uint16_t version = 1, flags = 0;
  uint32_t size = 0, sum = 0;
  Sha256 hash{};
  uint64_t code_size = 0, offset = 0;
};

}  // namespace

void CodeSender::add(const Code& code) {
  if (code.file && seen_.insert(code.file->hash()).second && !spool_->node_has_code(hex(bytes_of(code.file->hash())))) {
    waiting_.push_back(code.file);
  }
}

bool CodeSender::send_some(uint64_t next_sequence, bool last) {
  int sent = 0;
  while (sent < kPartsAtOnce && !waiting_.empty() && spool_->has_room_for_code(last) && send_part(next_sequence)) ++sent;
  return sent > 0;
}

bool CodeSender::send_part(uint64_t next_sequence) {
  const CodeBytes& file = *waiting_.front();
  const std::string_view data = file.bytes().substr(offset_, kPartSize);
  PartHeader header;
  header.size = sizeof header + data.size();
  header.hash = file.hash();
  header.code_size = file.bytes().size();
  header.offset = offset_;
  const std::string_view bytes = bytes_of(header);
  header.sum = crc32c(crc32c(crc32c(0, bytes.substr(0, 12)), bytes.substr(16)), data);
  if (!spool_->append(next_sequence, {bytes, data})) return false;
  offset_ += data.size();
  if (offset_ == header.code_size) {
    waiting_.pop_front();
    offset_ = 0;
  }
  return true;
}

}  // namespace wavelake
