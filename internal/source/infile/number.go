package infile

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// ErrRounded is the cause when a file has lost digits.
var ErrRounded = errors.New("a spreadsheet or another tool rounded its 64-bit numbers; import the file as the profiler wrote it")

// ExactDigits is how many digits of a number a spreadsheet keeps.
const ExactDigits = 15

var (
	scientific = regexp.MustCompile(`^\d+([.,]\d+)?[eE][+-]?\d+$`)
	wholeFloat = regexp.MustCompile(`^(\d+)\.0{1,2}$`)
)

// Whole reads a whole number of at most limit.
func Whole[T string | []byte](text T, limit uint64) (uint64, error) {
	const safeDigits = 19
	if len(text) == 0 || len(text) > safeDigits {
		return unusualWhole(string(text), limit)
	}
	var value uint64
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return unusualWhole(string(text), limit)
		}
		value = value*10 + uint64(digit)
	}
	if value > limit {
		return unusualWhole(string(text), limit)
	}
	return value, nil
}

func unusualWhole(text string, limit uint64) (uint64, error) {
	value, err := strconv.ParseUint(text, 10, 64)
	if err == nil && value <= limit {
		return value, nil
	}
	shown := strconv.Quote(Clean(text, 40))
	float := wholeFloat.FindStringSubmatch(text)
	switch {
	case text == "":
		return 0, errors.New("is empty, want a number")
	case float != nil && len(float[1]) <= ExactDigits:
		return unusualWhole(float[1], limit)
	case float != nil, scientific.MatchString(text), err != nil && len(text) == 20 && strings.HasPrefix(text, "18446744073709") && limit == math.MaxUint64:
		return 0, fmt.Errorf("is %s: %w", shown, ErrRounded)
	case err == nil || errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("is %s, want at most %d", shown, limit)
	}
	return 0, fmt.Errorf("is %s, want a whole number in plain digits", shown)
}

// Clean returns a copy of text as valid UTF-8. If that is longer than limit bytes,
// it is cut, and ends in "…".
func Clean(text string, limit int) string {
	const ellipsis = "…"
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
	}
	return strings.Clone(text)
}
