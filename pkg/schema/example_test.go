package schema_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/wavelake/wavelake/pkg/schema"
)

// List the chunks of a capture file.
func ExampleFrameReader() {
	file, err := os.Open("testdata/capture-v1.wlk")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()

	var chunk schema.Chunk
	for frames := schema.NewFrameReader(file); ; {
		frame, err := frames.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		if schema.IsCodePart(frame) {
			continue
		}
		if err := chunk.Decode(frame); err != nil {
			log.Fatal(err)
		}
		fmt.Println(chunk.Stream.GPU, "samples", chunk.Start.Samples, "to", chunk.End.Samples)
	}
	// Output:
	// GPU-1 samples 10 to 28
	// GPU-1 samples 10 to 28
}
