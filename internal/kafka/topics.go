package kafka

import (
	"cmp"
	"hash/crc32"
	"strconv"
)

// Topic is the last part of a topic's name.
type Topic string

// The topics. Partition N of Decoded and of Checkpoints belongs to partition N of Raw.
const (
	Raw         Topic = "raw"
	Decoded     Topic = "decoded"
	Code        Topic = "code"
	Checkpoints Topic = "checkpoints"
	Control     Topic = "control"
	Status      Topic = "status"
	Quarantine  Topic = "quarantine"
)

// Topics lists them all.
func Topics() []Topic { return []Topic{Raw, Decoded, Code, Checkpoints, Control, Status, Quarantine} }

// Topic returns a topic's full name.
func (c Config) Topic(topic Topic) string { return c.prefix() + "." + string(topic) }

// Group returns a consumer group's full name.
func (c Config) Group(name string) string { return c.prefix() + "." + name }

// Partition returns which of count partitions a key belongs to.
func Partition(key []byte, count int32) int32 { return int32(crc32.ChecksumIEEE(key) % uint32(count)) }

func (t Topic) policy() string {
	if t == Checkpoints || t == Control || t == Status {
		return "compact"
	}
	return "delete"
}

func (t Topic) settings() map[string]string {
	settings := map[string]string{"cleanup.policy": t.policy(), "max.message.bytes": strconv.Itoa(maxBatchSize)}
	switch t {
	case Raw, Decoded:
		settings["retention.ms"] = "86400000"
	case Checkpoints, Status:
		// Kafka compacts only closed segments, and a reader goes through all that is left.
		settings["segment.ms"], settings["segment.bytes"], settings["delete.retention.ms"] = "600000", "33554432", "600000"
	}
	return settings
}

func (c Config) partitions(topic Topic) int32 {
	if topic == Control || topic == Status || topic == Quarantine {
		return 1
	}
	return cmp.Or(c.Partitions, defaultPartitions)
}
