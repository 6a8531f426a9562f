package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Labels is the value of a flag that takes K=V, and may be repeated.
type Labels map[string]string

// Set implements [pflag.Value].
func (l *Labels) Set(pair string) error {
	key, value, ok := strings.Cut(pair, "=")
	if !ok || key == "" {
		return fmt.Errorf("want K=V, such as team=vision")
	}
	if *l == nil {
		*l = Labels{}
	}
	(*l)[key] = value
	return nil
}

// Type implements [pflag.Value].
func (l *Labels) Type() string { return "K=V" }

func (l *Labels) String() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(*l)) {
		pairs = append(pairs, key+"="+(*l)[key])
	}
	return strings.Join(pairs, ",")
}
