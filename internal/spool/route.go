package spool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/wavelake/wavelake/pkg/schema"
)

const routeVersion = 1

// Route is where a stream's first chunk went, and so where all the rest must go,
// whatever has happened since to the producer's flags or the topic's partitions.
type Route struct {
	Campaign  string `json:"campaign"`
	Partition int32  `json:"partition"`
}

type routeFile struct {
	Version int `json:"version"`
	Route
}

func (s *Spool) routePath(id schema.StreamID) string { return s.statePath(id.String() + ".json") }

// ErrNotPinned says that a proposed route could not be written down, as on a full disk.
var ErrNotPinned = errors.New("cannot save the stream's route")

// Pin returns the stream's route, which is proposed if it has none yet. With
// [ErrNotPinned] it returns that too.
func (s *Spool) Pin(id schema.StreamID, proposed Route) (Route, error) {
	stored := routeFile{Version: routeVersion, Route: proposed}
	data, err := os.ReadFile(s.routePath(id))
	if errors.Is(err, fs.ErrNotExist) {
		data, _ = json.Marshal(stored) // a plain struct cannot fail
		if err := replaceFile(s.routePath(id), data, 0o600); err != nil {
			return proposed, fmt.Errorf("%w: %w", ErrNotPinned, err)
		}
		return proposed, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err == nil && stored.Version > routeVersion {
		err = schema.ErrNewerVersion
	}
	if err != nil {
		return Route{}, fmt.Errorf("%s: %w", s.routePath(id), err)
	}
	return stored.Route, nil
}
