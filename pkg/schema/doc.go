// Package schema holds what Wavelake's stages pass to each other: chunks of raw
// packets, the batches decoded from them, and the tables of the lake.
package schema
