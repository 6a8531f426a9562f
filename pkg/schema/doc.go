// Package schema holds what Wavelake's stages pass to each other: chunks of raw
// packets, the batches decoded from them, and the tables of the lake.
//
// A [Chunk] is a record of the raw topic, and a [FrameReader] finds them in a capture
// file. A [BatchDecoder] reads the decoded topic, and [Tables] describes the lake.
// Later releases may add fields to any struct, so name the fields in literals.
package schema
