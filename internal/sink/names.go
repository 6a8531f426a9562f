package sink

import (
	"cmp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/wavelake/wavelake/pkg/schema"
)

const (
	maxCachedNameBytes = 32 << 20
	// A few hundred mangled bytes can stand for gigabytes, so names end at 2^16 bytes.
	maxNameBits = 16
)

// kernelNames lets the ranks of a job share one demangling, and one copy, of each name.
type kernelNames struct {
	cache map[[2]string]string
	bytes int
}

// of returns a kernel's demangled name.
func (n *kernelNames) of(kernel schema.Kernel) string {
	key := [2]string{kernel.Name, kernel.Symbol}
	if name, found := n.cache[key]; found {
		return name
	}
	name := kernel.Name
	if name == "" {
		// The runtime names a kernel by its descriptor: the function's symbol and ".kd".
		symbol := strings.TrimSuffix(kernel.Symbol, ".kd")
		name = strings.ToValidUTF8(cmp.Or(demangle.Filter(symbol, demangle.LLVMStyle, demangle.MaxLength(maxNameBits)), symbol), "\uFFFD")
	}
	if n.bytes += rowBytes + len(name) + len(kernel.Symbol); n.cache == nil || n.bytes > maxCachedNameBytes {
		n.cache, n.bytes = map[[2]string]string{}, 0
	}
	n.cache[key] = name
	return name
}
