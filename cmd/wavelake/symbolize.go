package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wavelake/wavelake/internal/query"
	"github.com/wavelake/wavelake/internal/render"
	"github.com/wavelake/wavelake/internal/symbols"
)

func newSymbolizeCommand() *cobra.Command {
	var (
		lake    query.Config
		options symbols.Options
		format  render.Format
	)
	cmd := &cobra.Command{
		Use:   "symbolize [FILE|FOLDER...] --lake URL",
		Short: "Give sampled addresses their function, source line and ISA text",
		Long: "Give sampled addresses their function, source line, inline stack and ISA text.\n\n" +
			"It reads the code objects in the lake. Those that the lake lacks can be supplied: bare, in an\n" +
			"offload bundle, or in a HIP program or library. ISA text needs llvm-objdump.",
		Example: "  wavelake symbolize --lake ./lake\n  wavelake symbolize --lake ./lake ./build/train",
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Supplied = args
			report, err := symbols.FillLake(cmd.Context(), lake, options)
			if report != nil {
				err = errors.Join(err, report.Print(newPrinter(cmd, format)))
			}
			return err
		},
	}
	lake.Flags(cmd.Flags())
	options.Flags(cmd.Flags())
	options.Filter.Flags(cmd.Flags())
	format.Flags(cmd.Flags())
	return cmd
}
