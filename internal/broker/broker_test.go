package broker_test

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavelake/wavelake/internal/broker"
	"github.com/wavelake/wavelake/internal/kafka"
	"github.com/wavelake/wavelake/internal/kafka/kafkatest"
)

func TestRecordsOutliveARestartAndRetentionBoundsTheDisk(t *testing.T) {
	settings := broker.Config{DataDir: t.TempDir(), RetentionMiB: 4}
	config, first := kafkatest.Embedded(t, settings)
	if err := config.Prepare(t.Context(), kafka.Raw); err != nil {
		t.Fatal(err)
	}
	kafkatest.Write(t, config, kafka.Raw, 0, []byte("kept"))
	first.Close()

	_, second := kafkatest.Embedded(t, settings)
	config.Brokers = []string{second.Address()}
	if records := kafkatest.Records(t, config, kafka.Raw); len(records) != 1 || string(records[0].Value) != "kept" {
		t.Fatalf("after a restart the topic holds %v", records)
	}
	kafkatest.Write(t, config, kafka.Raw, 0, slices.Repeat([][]byte{make([]byte, 1e6)}, 40)...)
	kafkatest.Await(t, "the disk to hold the bound and one segment at most", func() bool {
		var size int64
		_ = filepath.Walk(settings.DataDir, func(_ string, info fs.FileInfo, err error) error {
			if err == nil { // It may just have been deleted.
				size += info.Size()
			}
			return nil
		})
		return size < 13<<20
	})
	if records := kafkatest.Records(t, config, kafka.Raw); len(records) != 4 || records[3].Offset != 40 {
		t.Errorf("%d records are left, want the last 4", len(records))
	}
}

func TestWrongSettingIsNamed(t *testing.T) {
	_, running := kafkatest.Embedded(t, broker.Config{})
	for word, config := range map[string]broker.Config{
		"--listen":        {Listen: running.Address()},
		"--advertise":     {Advertise: "no-port"},
		"--retention-mib": {RetentionMiB: -1},
		"--tls-cert":      {ClientCAFile: "ca.pem"},
		"--sasl-user":     {SASL: kafka.SASL{PasswordFile: "password"}},
	} {
		if _, err := broker.Start(config); err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want an error about %s", err, word)
		}
	}
}
