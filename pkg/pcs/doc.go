// Package pcs decodes the packet stream of AMD's GPU PC sampling.
//
// The stream is a series of 64-byte records. A dispatch packet says that a kernel
// launch has taken a slot of a queue. An upcoming-samples packet announces a run of
// sample records, each of which names a slot and holds a program counter.
//
// A [Parser] follows one process's stream. It gives each sample the latest dispatch
// of its slot, turns its PC into a code object and an offset, and writes its fields
// to [Columns] that the caller owns. [AppendDispatch], [AppendUpcoming] and
// [AppendSample] write such a stream.
//
// On amd64 the parser uses AVX2 where the CPU has it. The build tag purego selects
// the portable code that other CPUs run.
//
// The gfx9 and gfx950 layouts are tested against the output of AMD's own parser.
// Those of gfx11, gfx12 and gfx1250 are not.
package pcs
