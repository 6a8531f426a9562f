package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/wavelake/wavelake/internal/demo"
	"github.com/wavelake/wavelake/internal/render"
)

func newDemoCommand() *cobra.Command {
	config := demo.Config{Program: demo.Program(os.Args[0])}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Send a simulated fleet through the pipeline, and find its faults",
		Long:  "Send a simulated fleet through an embedded Kafka broker into a lake, show its hot spots, find the faults planted in it,\nand write a report. It needs no GPU and no network. Running it again adds no rows.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			bar, log := newProgress(cmd)
			return demo.Run(cmd.Context(), config, log, bar, newPrinter(cmd, render.FormatTable))
		},
	}
	cmd.Flags().StringVar(&config.Lake, "lake", "./wavelake-demo", "the lake to fill: a path or an s3:// `URL`")
	cmd.Flags().StringVar(&config.Report, "report", "", "the HTML `file` to write (default report.html in the lake's folder, or here if the lake is a bucket)")
	return cmd
}
