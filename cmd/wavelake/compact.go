package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wavelake/wavelake/internal/render"
	"github.com/wavelake/wavelake/internal/store"
	"github.com/wavelake/wavelake/internal/upkeep"
)

func init() { register(newCompactCommand) }

func newCompactCommand() *cobra.Command {
	var (
		url    string
		config upkeep.Compaction
		format render.Format
	)
	cmd := &cobra.Command{
		Use:   "compact",
		Short: "Merge a lake's small files",
		Long: "Merge the small files of each table, campaign and closed day. It is safe beside sinks and after a crash.\n" +
			"A query by DuckDB or Spark that overlaps it may fail or count rows twice; those of wavelake stay exact.",
		Example: "  wavelake compact --lake ./lake --dry-run\n  wavelake compact --lake ./lake",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			lake, err := config.Open(cmd.Context(), url)
			if err != nil {
				return err
			}
			changes, err := config.Run(cmd.Context(), lake)
			if err != nil && len(changes) == 0 {
				return err
			}
			return errors.Join(err, config.Print(render.New(cmd.OutOrStdout(), cmd.ErrOrStderr(), format), changes))
		},
	}
	store.Flag(cmd.Flags(), &url)
	config.Flags(cmd.Flags())
	format.Flags(cmd.Flags())
	return cmd
}
