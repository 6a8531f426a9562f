// Parser-worker decodes the chunks of the raw topic. Start more of them to go faster.
package main

import (
	"github.com/spf13/cobra"

	"github.com/wavelake/wavelake/internal/cli"
	"github.com/wavelake/wavelake/internal/telemetry"
	"github.com/wavelake/wavelake/internal/worker"
)

func main() {
	var (
		config worker.Config
		serve  telemetry.Config
	)
	cmd := &cobra.Command{
		Use:   "parser-worker --brokers LIST",
		Short: "Decode the chunks of the raw topic into the decoded topic",
		Long:  "Decode the chunks of the raw topic into the decoded topic. Start more workers to go faster.\n\nEvery flag is also a variable: --brokers is WAVELAKE_BROKERS.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			metrics := telemetry.NewRegistry()
			w := worker.New(config, cli.Logger(cmd), metrics)
			return serve.Serve(cmd.Context(), metrics, w.Ready, w.Run)
		},
	}
	config.Kafka.Flags(cmd.Flags())
	config.Flags(cmd.Flags())
	serve.Flags(cmd.Flags())
	_ = cmd.MarkFlagRequired("brokers")
	cli.Main(cmd)
}
